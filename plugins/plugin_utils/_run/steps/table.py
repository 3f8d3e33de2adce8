"""The steps that the playbooks' tasks name."""

from __future__ import annotations

from collections.abc import Callable

from ....module_utils._core.errors import FabricError
from ....module_utils._core.secrets import without_logins
from ..._model.building import ModelError
from .. import recording
from ..call import Call, Result, fit_to_show
from . import (
    changing,
    coordinating,
    discovering,
    merging,
    reporting,
    starting,
    surveying,
    testing,
    trying,
    ufm,
    upgrading,
)

STEPS: dict[str, Callable[[Call], Result]] = {
    step.__name__: step
    for step in (
        starting.start,
        surveying.survey,
        surveying.check_standby,
        recording.note_failed_task,
        recording.note_failed_survey,
        changing.change,
        changing.write_lnet_for_the_reboot,
        trying.begin_trial,
        trying.judge_trial,
        trying.forget_trial,
        coordinating.coordinate,
        coordinating.note_interfaces_step,
        ufm.change_ufm,
        ufm.finish_ufm,
        ufm.keep_ufm_ledger,
        testing.schedule_tests,
        testing.run_tests,
        upgrading.choose_batches,
        upgrading.begin_batch,
        upgrading.mark_host,
        upgrading.note_turn,
        upgrading.forget_update,
        upgrading.schedule_batch,
        upgrading.judge_batch,
        upgrading.judge_resume,
        discovering.discover,
        merging.merge,
        reporting.report,
        reporting.fail_if_blamed,
    )
}


def run_step(call: Call) -> Result:
    try:
        return fit_to_show(STEPS[call.arguments["step"]](call))
    except ModelError as error:
        return {"failed": True, "msg": str(error), "problems": error.problems}
    except FabricError as error:
        return fit_to_show({"failed": True, "msg": without_logins(str(error))})
