"""Replay on simulated analysers and on a flotation plant: errors, false alarms and delays.

python -m benchmarks.replay [FIRST_SEED]
"""

import sys
from collections import Counter
from datetime import UTC, timedelta

import numpy as np
import polars as pl
from scipy.signal import lfilter

import oregrade
from benchmarks.common import DATA, print_header, print_row, rms, timed
from oregrade.monitoring.alarms import CHARTS, review
from oregrade.monitoring.charts import Chart, Limits
from oregrade.monitoring.clock import YEAR
from oregrade.monitoring.walk import POLICIES
from oregrade.simulate.plant import DRIFTING, Plant, simulate_plant

PLANTS, SHIFTED_PLANTS = 12, 120  # of three streams each
WARM_UP, A_YEAR = 30, 730  # days, and assays
PROCESS_COLUMNS = ("*_flow", "ore_pulp_*", "*_level")
# An error of the sampler that swamps the analyser's own, so that residuals correlate by 0.5.
STREAKY = {"sampling_error": 1.0, "persistence": 0.56}


def replayed(plant):
    return oregrade.replay(
        plant.readings, "TFe", time="time", assays=plant.assays, by="stream"
    ).streams


def years_of(seeds, **options):
    return [s for seed in seeds for s in replayed(simulate_plant(WARM_UP + 365, seed, **options))]


def errors(cases):
    print_header("Simulated, one year", *POLICIES, "maintained / frozen: mean", "worst stream")
    for name, streams in cases.items():
        rmse = {p: np.array([s.policies[p].rmse for s in streams]) for p in POLICIES}
        ratios = rmse["maintained"] / rmse["frozen"]
        figures = [*(r.mean() for r in rmse.values()), ratios.mean(), ratios.max()]
        print_row(name, *(f"{figure:.3f}" for figure in figures))


def delays(seeds, healthy, **options):
    """Assays until a chart's alarm, after the laboratory shifts by two standard errors."""
    names = {stream.name for stream in healthy}
    usual = {n: rms([s.policies["frozen"].rmse for s in healthy if s.name == n]) for n in names}
    found = []
    for seed in range(seeds.start, seeds.start + SHIFTED_PLANTS):
        plant = simulate_plant(75, seed, **options)
        begins = plant.assays["time"][0] + timedelta(days=45)
        shift = 2 * (-1) ** seed * pl.col("stream").replace_strict(usual)
        shifted = plant.assays.with_columns(pl.col("TFe") + shift * (pl.col("time") >= begins))
        start = begins.replace(tzinfo=UTC).timestamp()
        for stream in replayed(Plant(plant.readings, shifted)):
            charted = [alarm.time for alarm in stream.walk.alarms if alarm.kind in CHARTS]
            first = min((time for time in charted if time > start), default=np.inf)
            found.append(sum(p.time >= start and p.known <= first for p in stream.walk.pairs))
    return found


def alarms(seeds, cases):
    print_header(
        "Simulated, whole policy",
        "Residuals' correlation",
        "Stream-years",
        "False alarms a year",
        "By kind",
        "Median assays to catch 2 SE",
        "90th centile",
    )
    for name, (streams, options) in cases.items():
        kinds = Counter(alarm.kind for stream in streams for alarm in stream.walk.alarms)
        years = sum(s.walk.times[-1] - s.walk.start for s in streams) / YEAR
        residuals = [(s.scored["assay"] - s.scored["frozen"]).to_numpy() for s in streams]
        correlation = np.mean([np.corrcoef(r[1:], r[:-1])[0, 1] for r in residuals])
        caught = np.quantile(delays(seeds, streams, **options), [0.5, 0.9])
        by_kind = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
        rate = f"{kinds.total() / years:.2f}"
        print_row(
            name, f"{correlation:.2f}", f"{years:.0f}", rate, by_kind, *(f"{c:g}" for c in caught)
        )


def charts_alone(seed, runs=1000):
    """Gaussian residuals, so that many more years can be drawn. Limits come from the first 60."""
    print_header(
        "Simulated, charts alone",
        "Stream-years",
        "False alarms a year",
        "Median assays to catch 2 SE",
        "90th centile",
    )
    generator = np.random.default_rng(seed)
    for correlation in (0.0, 0.5):
        false, caught = 0, []
        for _ in range(runs):
            shocks = generator.standard_normal(60 + A_YEAR + 100)
            shocks[1:] *= np.sqrt(1 - correlation**2)
            residuals = lfilter([1], [1, -correlation], shocks)
            residuals -= residuals[:60].mean()  # as a fitted intercept would
            residuals[60 + A_YEAR :] += 2
            limits, chart, standing = (
                Limits.fit(residuals[:60], np.full(60, 100.0), A_YEAR),
                Chart(),
                frozenset(),
            )
            for count, residual in enumerate(residuals[60:].tolist(), 1 - A_YEAR):
                chart = chart.after(residual, limits)
                levels = chart.levels(limits)
                if count > 0 and max(map(abs, levels.values())) >= 1:
                    break
                standing, raised = review(standing, levels)
                false += len(raised)
            caught.append(count)
        print_row(
            f"Correlation {correlation}",
            runs,
            f"{false / runs:.2f}",
            *(f"{c:g}" for c in np.quantile(caught, [0.5, 0.9])),
        )


def flotation():
    source = DATA / "plant" / "iron-flotation-2017" / "data.csv"
    replay, seconds = timed(
        oregrade.replay, source, "pct_silica_concentrate", time="time", inputs=PROCESS_COLUMNS
    )
    [stream] = replay.streams
    rmse = {name: errors.rmse for name, errors in stream.policies.items()}
    print_header("Real", *POLICIES, "maintained / last_assay", "Verdict", "Alarms", "Seconds")
    figures = [*rmse.values(), rmse["maintained"] / rmse["last_assay"]]
    name = f"Flotation silica, {len(stream.inputs)} inputs"
    print_row(
        name,
        *(f"{f:.3f}" for f in figures),
        stream.worth.verdict,
        len(stream.walk.alarms),
        f"{seconds:.1f}",
    )


def simulated(first_seed):
    seeds = range(first_seed, first_seed + PLANTS)
    stable, streaky = years_of(seeds), years_of(seeds, **STREAKY)
    errors(
        {"Stable": stable, "Drifting": years_of(seeds, fall=DRIFTING), "Streaky sampler": streaky}
    )
    alarms(seeds, {"Stable": (stable, {}), "Streaky sampler": (streaky, STREAKY)})
    charts_alone(first_seed)


if __name__ == "__main__":
    simulated(int(sys.argv[1]) if sys.argv[1:] else 1000)
    flotation()
