"""`python -m asdcli.stages STAGE [RECIPE]`, as `dvc.yaml` calls it."""

import os
import signal
import sys

from asdcli._util.standby import client
from asdcli._util.startup import ONE_THREAD, collect_less


def main(arguments: list[str]) -> None:
    os.environ.update(ONE_THREAD)  # folds get a core each, and threads would prevent forking
    can_stand_by, is_first = client.is_possible(), arguments == ["plan"]
    if can_stand_by and not is_first and (status := client.handed_over(arguments)) is not None:
        if status < 0:  # end as the stage did
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.raise_signal(-status)
        raise SystemExit(abs(status))

    collect_less()
    from asdcli._util.forking import keep_freed_memory
    from asdcli.stages import _running

    keep_freed_memory()
    if can_stand_by and is_first:
        from asdcli._util.standby import server

        server.start(_running.as_command, _running.PREPARATIONS)
    _running.as_command(*arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
