import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Amounts, sumOf } from "../sidecar/figures/amounts.ts";
import type { Overview, Range } from "../sidecar/figures/overview.ts";
import type { Split } from "../sidecar/figures/splits.ts";
import { useLoaded } from "./api.ts";
import { Chart, type ChartProps, type Series, type Tone } from "./chart.tsx";
import { count, duration, interval, money, percent, short } from "./format.ts";
import { Card, Table } from "./parts.tsx";
import { savingsRows } from "./savings-rows.ts";

const LEAST_POINTS = 18;
const RANGES: Range[] = ["15m", "1h", "24h", "7d", "30d"];
const OUTCOMES: [string, Tone, string[]][] = [
  ["Exact hits", "exact", ["hit.exact"]],
  ["Semantic hits", "semantic", ["hit.semantic"]],
  ["Misses", "miss", ["miss", "refresh"]],
  ["Bypassed", "bypass", ["bypass"]],
];
const REASON_TONES: Tone[] = ["miss", "bypass", "wrong", "shadow", "semantic"];

export function OverviewPage(): JSX.Element {
  const [range, setRange] = useState<Range>("15m");
  const { data, error } = useLoaded<Overview>(`api/overview?range=${range}`, 3000);
  return (
    <>
      <div class="bar">
        {RANGES.map((each) => (
          <button key={each} type="button" aria-pressed={each === range} onClick={() => setRange(each)}>
            {each}
          </button>
        ))}
        <span class="note aside">All gateways and sidecars on this store</span>
      </div>
      {error && <p role="alert">{error}</p>}
      {data && <Figures overview={data} />}
    </>
  );
}

function Figures({ overview }: { overview: Overview }): JSX.Element {
  // A young cache would otherwise be a sliver at the right edge.
  const first = overview.points.findIndex((point) => Object.keys(point.requests).length > 0);
  const points = overview.points.slice(Math.max(0, Math.min(first, overview.points.length - LEAST_POINTS)));
  const { requests, replies, savings, foreseen, currency, latency, stepMs } = overview;
  const time = { xs: points.map(({ at }) => at), xLabel: (at: number): string => timeOf(at, stepMs) };
  const summed = (name: string, tone: Tone, names: string[]): Series => ({
    name,
    tone,
    values: points.map((point) => names.reduce((sum, each) => sum + sumOf(point.requests, each), 0)),
  });
  const reasons = Object.entries(requests)
    .filter(([name]) => !/^hit\.|^shadow\.(?:exact|semantic)$/.test(name))
    .sort((a, b) => b[1] - a[1]);
  const shadowed = foreseen
    ? [
        summed("Would have hit", "shadow", ["shadow.exact", "shadow.semantic"]),
        summed(
          "Would not have",
          "wrong",
          reasons.map(([name]) => name).filter((name) => name.startsWith("shadow.")),
        ),
      ]
    : [];
  const isPriced = points.some((point) => point.money > 0);
  return (
    <>
      {Object.keys(requests).length === 0 && (
        <p class="note">
          No requests in this time. Send some through the gateway, or run <code>idem demo</code>.
        </p>
      )}
      <Tiles overview={overview} />
      <div class="grid">
        <Card title={`Requests in each ${duration(stepMs)}`} isWide>
          <Fitted
            title="Requests"
            kind="bars"
            {...time}
            yLabel={short}
            series={[...OUTCOMES.map((outcome) => summed(...outcome)), ...shadowed]}
          />
        </Card>
        <Card title="What splits the cache" isWide>
          <Splits splits={overview.splits} />
        </Card>
        {foreseen && (
          <Card title="What shadow mode would have saved">
            <Table rows={savingsRows(foreseen, currency)} />
          </Card>
        )}
        <Card title="Savings">
          <Fitted
            title="Savings"
            kind="bars"
            {...time}
            yLabel={isPriced ? (amount) => money(amount, currency) : short}
            series={[
              {
                name: isPriced ? "Saved by hits, before costs" : "Tokens saved",
                tone: "exact",
                values: points.map((point) => (isPriced ? point.money : point.tokens)),
              },
            ]}
          />
          <Table rows={savingsRows(savings, currency)} />
        </Card>
        <Card title="Why requests did not hit">
          <Fitted
            title="Reasons"
            kind="bars"
            {...time}
            yLabel={short}
            series={reasons
              .slice(0, REASON_TONES.length)
              .map(([name], i) => summed(name.split(".")[1] ?? "", REASON_TONES[i] as Tone, [name]))}
          />
          <Table rows={reasons.map(([name, amount]) => [name.replace(/(\w+)\.(\w+)/, "$2 ($1)"), count(amount)])} />
        </Card>
        <Card title="Latency">
          <Fitted
            title="Median lookup"
            kind="lines"
            {...time}
            yLabel={duration}
            series={[
              { name: "Median hit", tone: "exact", values: points.map(({ medianMs }) => medianMs.hit) },
              { name: "Median added to a miss", tone: "miss", values: points.map(({ medianMs }) => medianMs.miss) },
            ]}
          />
          <Table
            head={["", "Median", "99th percentile"]}
            rows={(
              [
                ["A hit", latency.hit],
                ["Added to a miss", latency.miss],
                ["The upstream", latency.upstream],
              ] as const
            ).map(([name, { median, p99 }]) => [name, duration(median), duration(p99)])}
          />
        </Card>
        <Counts title="What became of the upstream's replies" amounts={replies} />
        <Counts title="Embeddings requests" amounts={overview.embeddings} />
        <Counts title="The judge's calls" amounts={overview.judge} />
      </div>
    </>
  );
}

function Tiles({ overview: { requests, savings, foreseen, audit, currency } }: { overview: Overview }): JSX.Element {
  const isShadow = foreseen !== undefined && savings.hits === 0;
  const shown = isShadow ? foreseen : savings;
  const semantic = requests[isShadow ? "shadow.semantic" : "hit.semantic"] ?? 0;
  const audited = (name: string, rate: Overview["audit"]["person"]): string[] => [
    name,
    percent(rate.count / rate.of),
    rate.of > 0 ? interval(rate) : "No semantic hit has been reviewed",
  ];
  const tiles = [
    [
      isShadow ? "Hit rate in shadow" : "Hit rate",
      percent(shown.hits / shown.requests),
      `${count(shown.hits)} of ${count(shown.requests)}, ${count(semantic)} of them semantic`,
    ],
    ...(audit.person.of > 0 || audit.model.of === 0 ? [audited("Wrong hits, reviewed", audit.person)] : []),
    ...(audit.model.of > 0 ? [audited("Wrong hits, model-labelled", audit.model)] : []),
    shown.unpriced === shown.hits
      ? ["Tokens saved", short(shown.tokens), 'Set "prices" to see money']
      : [isShadow ? "Would save, net" : "Net saving", money(shown.net, currency), `${short(shown.tokens)} tokens`],
    [
      isShadow ? "Would save in time" : "Net time saved",
      duration(shown.savedMs - shown.addedMs),
      `after ${duration(shown.addedMs)} added to misses`,
    ],
  ];
  return (
    <div class="tiles">
      {tiles.map(([name, value, note]) => (
        <section key={name} class="card tile">
          <h2>{name}</h2>
          <strong>{value}</strong>
          <span class="note">{note}</span>
        </section>
      ))}
    </div>
  );
}

function Splits({ splits }: { splits: readonly Split[] }): JSX.Element {
  if (splits.length === 0)
    return <p class="note">No question has missed while its twin was cached in another scope.</p>;
  const list = new Intl.ListFormat("en");
  return (
    <ul class="splits">
      {splits.slice(0, 8).map(({ causes, misses, config, caution }) => (
        <li key={causes.join()}>
          <p>
            The same question missed <b>{misses === 1 ? "once" : `${count(misses)} times`}</b> because{" "}
            <b>{list.format(causes)}</b> differed.
          </p>
          {config && <pre>{config}</pre>}
          <p class="note">{caution}</p>
        </li>
      ))}
    </ul>
  );
}

function Counts({ title, amounts }: { title: string; amounts: Amounts }): JSX.Element | null {
  const rows = Object.entries(amounts).filter(([name]) => name !== "nanos");
  return rows.length === 0 ? null : (
    <Card title={title}>
      <Table rows={rows.map(([name, amount]) => [name.replace(".", ": "), count(amount)])} />
    </Card>
  );
}

/** Drawn at its real width, so that its labels keep their size on a phone. */
function Fitted(props: Omit<ChartProps, "width">): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(600);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width || 600));
    observer.observe(box.current as Element);
    return () => observer.disconnect();
  }, []);
  return (
    <div ref={box}>
      <Chart {...props} width={width} />
    </div>
  );
}

function timeOf(at: number, stepMs: number): string {
  return new Date(at).toLocaleString(
    undefined,
    stepMs > 3_600_000 ? { month: "short", day: "numeric" } : { hour: "2-digit", minute: "2-digit" },
  );
}
