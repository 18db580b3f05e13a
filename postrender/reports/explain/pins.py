"""The volumes that pin a pod's node, and the settings that would release them."""

from collections.abc import Iterator

from msgspec.structs import replace

from postrender.engine import Visit
from postrender.kube.drain import Hold, hold_on
from postrender.kube.pods import Pod
from postrender.reports.explain.model import Pin, Release
from postrender.rules.context import Context


def hold_of(context: Context) -> Hold:
    forecast = context.forecast
    volumes = forecast.scratch_volumes() + forecast.app_volumes()
    return hold_on(context.pod, forecast.annotations(), volumes, context.cluster)


def pins_of(context: Context, hold: Hold) -> tuple[Pin, ...]:
    if not hold.volumes:
        return ()
    pod = context.pod
    scratch = {volume.name for volume in context.forecast.scratch_volumes()}
    written = {(volume / "name").text for volume in (pod.spec / "volumes").items}
    pins = []
    for volume in hold.volumes:
        mounts = tuple(dict.fromkeys(_mount_paths(pod, volume.name)))
        # An operator mounts volumes by itself, even those that the manifest gives.
        is_shown = mounts or (volume.name in written and not pod.template.overlay)
        pins.append(
            Pin(volume.name, mounts if is_shown else None, volume.name in scratch, volume.host_path)
        )
    return tuple(pins)


def _mount_paths(pod: Pod, volume: str) -> Iterator[str]:
    for container in pod.containers:
        for mount in (container.place / "volumeMounts").items:
            if (mount / "name").text == volume:
                yield (mount / "mountPath").text or ""


def release_of(visit: Visit, pins: tuple[Pin, ...]) -> Release | None:
    """Tried out with the rule itself. It never gives up a volume whose mounts it can't show."""
    context = visit.context
    today = context.settings.eviction
    if not pins or today.mode == "protect":
        return None
    own = tuple(pin.name for pin in pins if not pin.is_sidecars and pin.mounts is not None)
    needs_jobs, needs_mode = context.pod.life == "job" and not today.jobs, today.mode == "none"
    tried = replace(
        today,
        volumes=today.volumes + own,
        jobs=today.jobs or needs_jobs,
        mode="volumes" if needs_mode else today.mode,
    )
    left = {volume.name for volume in hold_of(visit.under(tried)).volumes}
    released = tuple(pin for pin in pins if pin.name not in left)
    within = None if today == context.config.settings().eviction else context.pod.owner.identity
    return Release(released, today.volumes, needs_jobs, needs_mode, within) if released else None
