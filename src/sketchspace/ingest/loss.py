"""`--max-loss`: refusing an update that would take too much out of the index."""

from sketchspace.errors import InputError


def check_loss(what: str, lost: int, before: int, max_loss: float | None) -> None:
    """`max_loss` is in percent."""
    if max_loss is not None and 100 * lost > max_loss * before:
        raise InputError(
            f"{lost:,} of the {before:,} {what} would be lost, which is over the limit of "
            f"{max_loss:g}%; the index was left as it is."
        )
