import type { JSX } from "preact";

export type Tone = "exact" | "semantic" | "miss" | "bypass" | "shadow" | "wrong";

export interface Series {
  readonly name: string;
  readonly tone: Tone;
  /** One for each of `xs`. A line skips what is undefined. */
  readonly values: readonly (number | undefined)[];
}

export interface ChartProps {
  readonly title: string;
  readonly kind: "bars" | "lines";
  /** Bars are evenly spaced, and stacked. */
  readonly xs: readonly number[];
  readonly series: readonly Series[];
  readonly width: number;
  readonly xLabel: (x: number) => string;
  readonly yLabel: (y: number) => string;
}

const HEIGHT = 190;
const [LEFT, RIGHT, TOP, BOTTOM] = [56, 10, 10, 24];

/** Plain SVG, so that the dashboard and the reports that are written to a file draw alike. */
export function Chart({ title, kind, xs, series, width, xLabel, yLabel }: ChartProps): JSX.Element {
  const stacked = (i: number, upTo: number): number =>
    series.slice(0, upTo).reduce((sum, { values }) => sum + (values[i] ?? 0), 0);
  const highest = Math.max(
    0,
    ...(kind === "bars"
      ? xs.map((_, i) => stacked(i, series.length))
      : series.flatMap(({ values }) => values.map((value) => value ?? 0))),
  );
  const top = roundedUp(highest);
  const [first = 0, last = 0] = [xs[0], xs.at(-1)];
  const room = width - LEFT - RIGHT;
  const slot = room / Math.max(1, xs.length);
  const x = (i: number): number =>
    LEFT + (kind === "bars" ? slot * (i + 0.5) : (room * ((xs[i] as number) - first)) / (last - first || 1));
  const y = (value: number): number => TOP + (HEIGHT - TOP - BOTTOM) * (1 - value / top);
  const hint = (i: number): string =>
    [
      xLabel(xs[i] as number),
      ...series.flatMap(({ name, values }) => (values[i] === undefined ? [] : `${name}: ${yLabel(values[i])}`)),
    ].join("\n");
  const ticks =
    xs.length * 70 <= room && kind === "bars"
      ? xs.map((_, i) => i)
      : [0, 0.5, 1].map((share) =>
          nearest(
            xs.map((_, i) => x(i)),
            LEFT + room * share,
          ),
        );
  const anchorOf = (i: number): string => (x(i) < LEFT + 25 ? "start" : x(i) > width - RIGHT - 25 ? "end" : "middle");

  return (
    <figure>
      <svg viewBox={`0 0 ${width} ${HEIGHT}`} role="img" aria-label={title}>
        {[0, top / 2, top].map((value) => (
          <g key={value}>
            <line class="rule" x1={LEFT} x2={width - RIGHT} y1={y(value)} y2={y(value)} />
            <text x={LEFT - 6} y={y(value) + 4} text-anchor="end">
              {highest > 0 || value === 0 ? yLabel(value) : ""}
            </text>
          </g>
        ))}
        {[...new Set(xs.length > 0 ? ticks : [])].map((i) => (
          <text key={i} x={x(i)} y={HEIGHT - 6} text-anchor={anchorOf(i)}>
            {xLabel(xs[i] as number)}
          </text>
        ))}
        {series.map(({ name, tone, values }, s) => (
          <g key={name} class={tone}>
            {kind === "lines" && (
              <polyline
                points={values.flatMap((value, i) => (value === undefined ? [] : `${x(i)},${y(value)}`)).join(" ")}
              />
            )}
            {values.map((value, i) =>
              value === undefined ? null : kind === "lines" ? (
                <circle key={xs[i]} cx={x(i)} cy={y(value)} r={2}>
                  <title>{hint(i)}</title>
                </circle>
              ) : (
                value > 0 && (
                  <rect
                    key={xs[i]}
                    x={x(i) - slot * 0.42}
                    width={slot * 0.84}
                    y={y(stacked(i, s + 1))}
                    height={y(0) - y(value)}
                  >
                    <title>{hint(i)}</title>
                  </rect>
                )
              ),
            )}
          </g>
        ))}
      </svg>
      <figcaption>
        {series.map(({ name, tone }) => (
          <span key={name} class={`key ${tone}`}>
            {name}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}

function roundedUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value || 1));
  return ([1, 2, 4, 6, 8].find((step) => step * power >= value) ?? 10) * power;
}

function nearest(values: number[], wanted: number): number {
  const gaps = values.map((value) => Math.abs(value - wanted));
  return gaps.indexOf(Math.min(...gaps));
}
