"""A run's page: what limited it, a summary, then the pictures."""
import shlex
from typing import Callable

from ..metrics import Metrics, Stage, skew
from .findings import Finding
from .graph import stage_graph
from .markup import Markup, definitions, document, duration, joined, size, table, tag
from .timeline import timeline
from .traffic import traffic
from .tree import tree

MOST_STAGES, MOST_PICTURES = 40, 6
CHOICES = ("map_flushes", "combine_bypasses", "records_bypassed", "bucket_splits", "oversized_groups",
           "sorted_runs", "blocks_not_packed")


def longest(stages: list[Stage], most: int) -> tuple[list[Stage], list[Markup]]:
    """They stay in order. A note comes with them if any were left out."""
    kept = sorted(sorted(stages, key=lambda stage: -stage.seconds)[:most], key=lambda stage: int(stage["id"]))
    note = tag("p", f"The {most} longest of {len(stages):,} recorded stages are shown.", class_="faint")
    return kept, [note] if len(stages) > most else []


def summary(metrics: Metrics) -> Markup:
    run, hosts = metrics.run, metrics.run["hosts"]
    peak = max(rank["totals"]["peak_execution_memory"] for rank in metrics.ranks)
    resident = max(rank["peak_resident_memory"] for rank in metrics.ranks)
    on_disk = metrics.total("disk_bytes_spilled")
    return definitions({
        "Command": tag("code", shlex.join(run["command"])),
        "Time": f"{duration(metrics.seconds)}, without MPI's start-up",
        "Ranks": f"{len(metrics.ranks):,} on {len(hosts):,} host(s): {', '.join(hosts[:8])}"
                 f"{', …' if hosts[8:] else ''}{' (more ranks than CPUs)' if metrics.oversubscribed else ''}",
        "Slurm job": run["slurm_job"],
        "Memory per rank": f"{size(peak)} of a budget of {size(run['options']['memory'])}; "
                           f"{size(resident)} resident at most",
        "Spilled": f"{size(metrics.total('memory_bytes_spilled'))}, as {size(on_disk)} in "
                   f"{metrics.ranks[0]['scratch']}" if on_disk else "",
        "Adaptive choices": ", ".join(f"{name.replace('_', ' ')}: {metrics.total(name):,}"
                                      for name in CHOICES if metrics.total(name)),
        "Versions": "; ".join(f"{name}: {version}" for name, version in run["versions"].items()),
    })


def stage_table(stages: list[Stage]) -> Markup:
    def row(stage: Stage) -> list[object]:
        def total(name: str) -> int:
            return sum(stage.each(name))
        return [stage.label, duration(stage.seconds), size(total("input_bytes")),
                f"{total('input_records'):,}", f"{total('shuffle_records'):,}", size(total("bytes_sent")),
                f"{skew(stage.shuffled):.2f}" if any(stage.shuffled) else "",
                size(total("disk_bytes_spilled")), size(max(stage.each("peak_execution_memory")))]
    return table(["Stage", "Time", "Read", "Records read", "Records shuffled", "Sent", "Skew", "Spilled",
                  "Peak per rank"], [row(stage) for stage in stages])


def pictures(title: str, stages: list[Stage], draw: Callable[[Stage], Markup]) -> list[object]:
    kept, note = longest(stages, MOST_PICTURES)
    drawn = [[tag("h3", f"Stage {stage.label}"), draw(stage)] for stage in kept]
    return [tag("h2", title), note, drawn] if drawn else []


def opening(title: str, findings: list[Finding]) -> Markup:
    def shown(finding: Finding) -> Markup:
        return tag("div", tag("h3", finding.title), tag("p", finding.evidence),
                   tag("ul", [tag("li", step) for step in finding.advice]),
                   class_="finding", data_cause=finding.cause)
    return joined([tag("h2", title), [shown(finding) for finding in findings]])


def details(metrics: Metrics) -> Markup:
    parts: list[object] = [summary(metrics)]
    if metrics.stages:
        stages, note = longest(metrics.stages, MOST_STAGES)
        parts += [tag("h2", "Stages"), note, stage_graph(stages), stage_table(stages),
                  tag("h2", "Timeline"), timeline(metrics),
                  pictures("Traffic", [s for s in metrics.stages if any(s.each("bytes_sent"))],
                           lambda stage: traffic(stage, metrics.traffic_block)),
                  pictures("Reduction trees", [stage for stage in metrics.stages if stage.tree], tree)]
    return joined(parts)


def page(metrics: Metrics, findings: list[Finding]) -> str:
    return document(" ".join(metrics.run["command"][1:3]),
                    tag("h1", f"A {'simulated ' * metrics.simulated}run of fanin"),
                    opening("What limited the run", findings), tag("h2", "The run"), details(metrics))
