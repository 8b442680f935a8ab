"""The `neuronet` command, and `python -m neuronet`."""

import gc


def main() -> None:
    # A short command is mostly imports, whose objects the collector would walk again and again, and once more to exit.
    gc.set_threshold(200_000)
    from neuronet.experiments import cli

    try:
        cli.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
