"""What detection found."""

import attrs


@attrs.frozen
class Candidate:
    """One format's answer. A detector that failed has no confidence, and its error as `reason`."""

    format: str
    confidence: float = attrs.field(kw_only=True)
    reason: str = attrs.field(kw_only=True)

    def __str__(self) -> str:
        return f"{self.format} ({self.reason})"


@attrs.frozen
class Detection:
    """The `format` that an input is read as, and all `candidates`, best first."""

    format: str
    candidates: tuple[Candidate, ...] = attrs.field(kw_only=True)
