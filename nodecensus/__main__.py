"""The program's entry point."""

import gc
import signal


def main() -> None:
    # Before the slow imports: as PID 1 we would lose a SIGTERM that came before its handler.
    # `cli.exits.handle_signals` lets both through once the command is known.
    signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGTERM, signal.SIGINT))
    # Imports and a first list make very many objects that stay. By default, Python would search
    # them for garbage after every 700.
    gc.set_threshold(50_000)
    from nodecensus import cli

    cli.main()


if __name__ == "__main__":
    main()
