"""Strategies for text that is, or is nearly, a selector or a quantity."""

from hypothesis import strategies as st

_KEYS = st.sampled_from(["a", "b", "in", "notin", "x.io/a", "A.b/c", "a/b/c", "-a"])
_VALUES = st.sampled_from(["", "1", "2", "x", "in", "-1", "1.5", "01", "*"])
_SIGNS = st.sampled_from(["=", "==", "!=", ">", "<", " = ", ">=", "==="])
_TOKENS = st.sampled_from([*"ab12,,()!=<> ", " in ", " notin ", "!=", "=="])
_TERMS = st.one_of(
    _KEYS,
    _KEYS.map("!{}".format),
    st.builds("{}{}{}".format, _KEYS, _SIGNS, _VALUES),
    st.builds(
        "{} {} ({})".format,
        _KEYS,
        st.sampled_from(["in", "notin"]),
        st.lists(_VALUES, max_size=4).map(",".join),
    ),
)
selectors = st.lists(_TERMS, max_size=3).map(",".join) | st.lists(_TOKENS, max_size=8).map("".join)

quantities = st.builds(
    "{}{}{}{}".format,
    st.sampled_from(["", "", "", "+", "-"]),
    st.text("0123456789", max_size=5),
    st.sampled_from(["", "", ".", ".5", ".001", ".0005", ".1.2"]),
    st.sampled_from(["", *"numkMGTKe", "Ki", "Mi", "Gi", "ki", "e3", "E2", "e-2", "e+1", "GB"]),
)
