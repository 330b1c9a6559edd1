from .local_steps import SyncEvery as SyncEvery
from .replicas import MultiWorkerMixin as MultiWorkerMixin
