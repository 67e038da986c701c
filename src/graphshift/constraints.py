"""From the user's options to the settings that fit and inference see."""

from graphshift.model.settings import Settings
from graphshift.options import Options
from graphshift.shift.sets import shift_set


def settings_of(nodes: tuple[str, ...], options: Options) -> Settings:
    """What the options ask of a network on these nodes."""
    shared = Settings.__dataclass_fields__.keys() & Options.model_fields.keys()
    return Settings(
        shifts=shift_set(nodes, options), **{name: getattr(options, name) for name in shared}
    )
