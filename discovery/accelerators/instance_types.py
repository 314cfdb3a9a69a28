"""The accelerators of AWS's and Azure's instance types.

The figures are from karpenter-provider-aws 1.14, karpenter-provider-azure and cluster-autoscaler
1.36. Types with a fraction of a GPU, such as g6f, are left out.
"""

from nodecensus.discovery.accelerators.rows import InstanceTypes


def _sizes(pattern: str, sizes: str, count: int | None) -> dict[str, int | None]:
    return {pattern.format(size): count for size in sizes.split()}


NVIDIA = (
    InstanceTypes(
        _sizes("g4dn.{}", "xlarge 2xlarge 4xlarge 8xlarge 16xlarge", 1)
        | _sizes("g4dn.{}", "12xlarge", 4)
        | _sizes("g4dn.{}", "metal", 8)
        | _sizes("Standard_{}", "NC16as_T4_v3 NC4as_T4_v3 NC8as_T4_v3", 1)
        | _sizes("Standard_{}", "NC64as_T4_v3", 4),
        "T4",
    ),
    InstanceTypes(
        _sizes("g5.{}", "xlarge 2xlarge 4xlarge 8xlarge 16xlarge", 1)
        | _sizes("g5.{}", "12xlarge 24xlarge", 4)
        | _sizes("g5.{}", "48xlarge", 8),
        "A10G",
    ),
    InstanceTypes(
        _sizes("g5g.{}", "xlarge 2xlarge 4xlarge 8xlarge", 1)
        | _sizes("g5g.{}", "16xlarge metal", 2),
        "T4G",
    ),
    InstanceTypes(
        _sizes("g6.{}", "xlarge 2xlarge 4xlarge 8xlarge 16xlarge", 1)
        | _sizes("g6.{}", "12xlarge 24xlarge", 4)
        | _sizes("g6.{}", "48xlarge", 8)
        | _sizes("gr6.{}", "4xlarge 8xlarge", 1),
        "L4",
    ),
    InstanceTypes(
        _sizes("g6e.{}", "xlarge 2xlarge 4xlarge 8xlarge 16xlarge", 1)
        | _sizes("g6e.{}", "12xlarge 24xlarge", 4)
        | _sizes("g6e.{}", "48xlarge", 8),
        "L40S",
    ),
    InstanceTypes(
        _sizes("g7.{}", "2xlarge 4xlarge 8xlarge", 1)
        | _sizes("g7.{}", "12xlarge", 2)
        | _sizes("g7.{}", "24xlarge", 4)
        | _sizes("g7.{}", "48xlarge", 8),
        "RTX PRO 4500",
    ),
    InstanceTypes(
        _sizes("g7e.{}", "2xlarge 4xlarge 8xlarge", 1)
        | _sizes("g7e.{}", "12xlarge", 2)
        | _sizes("g7e.{}", "24xlarge", 4)
        | _sizes("g7e.{}", "48xlarge", 8),
        "RTX PRO 6000",
    ),
    InstanceTypes(_sizes("p3dn.{}", "24xlarge", 8), "V100"),
    InstanceTypes(
        _sizes("p4d.{}", "24xlarge", 8)
        | _sizes("p4de.{}", "24xlarge", 8)
        | _sizes("Standard_{}", "NC24ads_A100_v4", 1)
        | _sizes("Standard_{}", "NC48ads_A100_v4", 2)
        | _sizes("Standard_{}", "NC96ads_A100_v4", 4)
        | _sizes("Standard_{}", "ND96amsr_A100_v4", 8),
        "A100",
    ),
    InstanceTypes(
        _sizes("p5.{}", "4xlarge", 1)
        | _sizes("p5.{}", "48xlarge", 8)
        | _sizes("Standard_{}", "NC40ads_H100_v5", 1)
        | _sizes("Standard_{}", "NC80adis_H100_v5", 2)
        | _sizes("Standard_{}", "ND96isr_H100_v5", 8),
        "H100",
    ),
    InstanceTypes(
        _sizes("p5e.{}", "48xlarge", 8)
        | _sizes("p5en.{}", "48xlarge", 8)
        | _sizes("Standard_{}", "ND96isr_H200_v5", 8),
        "H200",
    ),
    InstanceTypes(_sizes("p6-b200.{}", "48xlarge", 8), "B200"),
    InstanceTypes(_sizes("p6-b300.{}", "48xlarge", 8), "B300"),
    InstanceTypes(
        _sizes("Standard_{}", "NC12s_v3 NV24s_v3", 2)
        | _sizes("Standard_{}", "NC24rs_v3 NC24s_v3 NV48s_v3", 4)
        | _sizes("Standard_{}", "NC6s_v3 NV12s_v3", 1)
        | _sizes("Standard_{}", "ND40rs_v2 ND96asr_v4", 8)
    ),
    InstanceTypes(
        _sizes(
            "Standard_{}",
            "NC16ads_A10_v4 NC8ads_A10_v4 NV12ads_A10_v5 NV18ads_A10_v5 "
            "NV36adms_A10_v5 NV36ads_A10_v5 NV6ads_A10_v5",
            1,
        )
        | _sizes("Standard_{}", "NC32ads_A10_v4 NV72ads_A10_v5", 2),
        "A10",
    ),
)

AMD = (
    InstanceTypes(
        _sizes("g4ad.{}", "xlarge 2xlarge 4xlarge", 1)
        | _sizes("g4ad.{}", "8xlarge", 2)
        | _sizes("g4ad.{}", "16xlarge", 4),
        "Radeon Pro V520",
    ),
    InstanceTypes(
        _sizes("Standard_{}", "ND96is_MI300X_v5", None)
        | _sizes("Standard_{}", "ND96isr_MI300X_v5", 8),
        "MI300X",
    ),
    InstanceTypes(
        _sizes(
            "Standard_{}",
            "NV12ads_V710_v5 NV24ads_V710_v5 NV28adms_V710_v5 NV4ads_V710_v5 NV8ads_V710_v5",
            None,
        ),
        "V710",
    ),
)

NEURON = (
    InstanceTypes(
        _sizes("inf1.{}", "xlarge 2xlarge", 1)
        | _sizes("inf1.{}", "6xlarge", 4)
        | _sizes("inf1.{}", "24xlarge", 16),
        "Inferentia",
    ),
    InstanceTypes(
        _sizes("inf2.{}", "xlarge 8xlarge", 1)
        | _sizes("inf2.{}", "24xlarge", 6)
        | _sizes("inf2.{}", "48xlarge", 12),
        "Inferentia2",
    ),
    InstanceTypes(
        _sizes("trn1.{}", "2xlarge", 1)
        | _sizes("trn1.{}", "32xlarge", 16)
        | _sizes("trn1n.{}", "32xlarge", 16),
        "Trainium",
    ),
    InstanceTypes(_sizes("trn2.{}", "48xlarge", 16), "Trainium2"),
)
