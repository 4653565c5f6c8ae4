"""What a CIFAR run is held to, at any size."""

from riskbounds.experiments.cifar.records import Record


def assert_observations(record: Record) -> None:
    assert record.finished and not record.failure, f"{record.run.name}: {record.label}"
    missed = [str(observation) for observation in record.observations() if not observation.seen]
    assert not missed, "\n".join(missed)
