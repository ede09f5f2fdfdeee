import { Chart } from "../../dashboard/chart.tsx";
import { count, percent } from "../../dashboard/format.ts";
import { Card, Table } from "../../dashboard/parts.tsx";
import { CHART_WIDTH, htmlReport } from "../html-report.tsx";
import { table } from "../terminal.ts";
import { type Calibration, hitsToProve, type Outcome } from "./calibrate.ts";

const HEAD = ["min_confidence", "hit rate", "wrong hits", "at most"];
const BAR = 24;

/** `source` says where the labels came from. */
export function calibrationText(calibration: Calibration, source: string): string {
  const { curve, current } = calibration;
  const worst = Math.max(...curve.map(wrongShare)) || 1;
  const bar = (share: number, sign: string): string => sign.repeat(Math.ceil(share * BAR)).padEnd(BAR);
  const rows = curve.map((outcome) => {
    const [name = "", rate = "", ...wrong] = rowOf(outcome, current);
    return [name, rate, bar(outcome.hitRate, "█"), ...wrong, bar(wrongShare(outcome) / worst, "▒")];
  });
  return [
    summaryOf(calibration, source),
    "",
    table([[...HEAD.slice(0, 2), "", ...HEAD.slice(2), ""], ...rows]),
    "",
    ...adviceOf(calibration),
  ].join("\n");
}

export function calibrationHtml(calibration: Calibration, source: string): string {
  const curve = calibration.curve.filter(({ hits }) => hits > 0);
  const series = [
    { name: "Wrong hits", tone: "wrong", values: curve.map(wrongShare) },
    {
      name: "At most, with 95% confidence",
      tone: "miss",
      values: curve.map(({ atMost }) => (atMost > 0.5 ? undefined : atMost)),
    },
    { name: "Budget", tone: "bypass", values: curve.map(() => calibration.budget) },
  ] as const;
  return htmlReport(
    "Idem calibration",
    <div class="grid">
      <Card title="Result" isWide>
        <p class="note">{summaryOf(calibration, source)}</p>
        <p class="text">{adviceOf(calibration).join("\n")}</p>
      </Card>
      <div class="grid wide">
        <Card title="Wrong hits against hit rate">
          <Chart
            title="Wrong hits against hit rate"
            kind="lines"
            xs={curve.map(({ hitRate }) => hitRate)}
            series={series}
            width={CHART_WIDTH}
            xLabel={percent}
            yLabel={percent}
          />
        </Card>
        <Card title="Each setting">
          <Table head={HEAD} rows={calibration.curve.map((outcome) => rowOf(outcome, calibration.current))} />
        </Card>
      </div>
    </div>,
  );
}

function summaryOf({ pairs, rightPairs, current }: Calibration, source: string): string {
  return `${count(pairs)} pairs ${source}, ${count(rightPairs)} of them right. At threshold ${current.threshold}:`;
}

function rowOf(outcome: Outcome, current: Outcome): string[] {
  const { minConfidence, hitRate, wrong, hits, atMost } = outcome;
  return [
    `${minConfidence}${minConfidence === current.minConfidence ? " (now)" : ""}`,
    percent(hitRate),
    `${count(wrong)} of ${count(hits)}`,
    percent(atMost),
  ];
}

function adviceOf({ chosen, needs, budget, curve }: Calibration): string[] {
  const goal = `wrong hits under ${percent(budget)} with 95% confidence`;
  if (chosen) {
    const found = `It serves ${percent(chosen.hitRate)} of the right pairs, and ${count(chosen.wrong)} of its ${count(chosen.hits)} hits are wrong (at most ${percent(chosen.atMost)}).`;
    return [
      `This keeps ${goal}. ${found}`,
      "",
      `threshold: ${chosen.threshold}`,
      `min_confidence: ${chosen.minConfidence}`,
    ];
  }
  const lead = `These labels prove no setting that keeps ${goal}.`;
  if (needs) {
    const { setting, hits, labels } = needs;
    const at = `At threshold ${setting.threshold} and min_confidence ${setting.minConfidence}, ${count(setting.wrong)} of ${count(setting.hits)} hits are wrong.`;
    return [
      lead,
      `${at} If that rate holds, ${count(hits)} more labelled hits will prove it: about ${count(labels)} more labels like these.`,
    ];
  }
  if (curve.every(({ hits }) => hits === 0))
    return [
      lead,
      `None of them would be served. It takes ${count(hitsToProve(0, budget) ?? 0)} labelled hits without a wrong one.`,
    ];
  return [
    lead,
    'Every setting has too many wrong hits, or too nearly, for more labels like these to help. Raise --budget, or use "mode": "exact".',
  ];
}

function wrongShare({ wrong, hits }: Outcome): number {
  return wrong / (hits || 1);
}
