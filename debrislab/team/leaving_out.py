"""Taking one person's answers out of the consensus, and counting them again."""

from consensus.errors import Outdated
from db.history.forecasts import Forecast, forecast_leaving_out
from db.history.steps import add_step
from db.history.sweeps import catch_up
from db.people import accounts
from db.schema.vocabulary import StepKind
from debrislab.project.opening import OpenProject


def foresee_left_out(project: OpenProject, name: str, left_out: bool) -> Forecast:
    with project.store.read() as session:
        return forecast_leaving_out(session, accounts.user_named(session, name), left_out)


def set_left_out(project: OpenProject, name: str, left_out: bool, lead_id: int | None = None) -> int:
    """Returns its step. The answers are kept; settled tiles stay settled, and the rest are merged anew."""
    with project.store.write() as session:
        user = accounts.user_named(session, name)
        if user.left_out == left_out:
            raise Outdated(f"The work of {user.name} {'is left out' if left_out else 'counts'} already.")
        accounts.set_left_out(session, user, left_out)
        step_id = add_step(session, StepKind.LEAVE_OUT, lead_id, person=user.name, left_out=left_out)
    catch_up(project.store)
    return step_id
