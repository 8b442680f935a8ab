"""The `neuronet` command, and `python -m neuronet`."""

from neuronet.experiments.cli import main

if __name__ == "__main__":
    main()
