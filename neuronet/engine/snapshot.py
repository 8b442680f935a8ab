"""A copy of all that a simulator holds, to return to."""

from dataclasses import dataclass

from neuronet.engine.activity import Activity
from neuronet.engine.build import Stage
from neuronet.engine.interventions import Intervention
from neuronet.engine.network import Network
from neuronet.engine.synapses import Synapses


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """Made by `Simulator.snapshot`. It can be restored any number of times."""

    network: Network
    intact: dict[str, Stage]
    interventions: tuple[Intervention, ...]
    activity: Activity
    synapses: dict[Synapses, Synapses]  # a copy of each projection that can learn

    def __repr__(self) -> str:
        return f"<Snapshot of {', '.join(self.intact)}>"
