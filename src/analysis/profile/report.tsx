import { Chart } from "../../dashboard/chart.tsx";
import { count, duration, money, percent, short } from "../../dashboard/format.ts";
import { Card, Table } from "../../dashboard/parts.tsx";
import { CHART_WIDTH, htmlReport } from "../html-report.tsx";
import { table } from "../terminal.ts";
import type { AtTtl, Profile } from "./profile.ts";

interface Section {
  readonly title: string;
  readonly head: readonly string[];
  readonly rows: readonly (readonly string[])[];
}

const MEANINGS: Readonly<Record<string, string>> = {
  no_match: "new in its scope",
  actions: "asks for an action",
  personal: "about the asker's own records",
  timely: "its answer changes with time",
  pii: "holds personal data or a secret",
  wording_task: "a task on its wording, so only an exact repeat hits",
  unreadable: "too long or in another language, so only an exact repeat hits",
  tool_results: "builds on a tool's result",
  stateful: "uses state upstream",
  remote_input: "points to a URL or a file",
  unsupported_path: "not a request for an answer",
};

export function profileText(profile: Profile): string {
  const sections = sectionsOf(profile).map(({ title, head, rows }) => `${title}\n${table([head, ...rows])}`);
  return [summaryOf(profile), ...sections, notesOf(profile).join("\n")].join("\n\n");
}

export function profileHtml(profile: Profile): string {
  const { ttls, requests, currency } = profile;
  const axis = {
    kind: "bars",
    xs: ttls.map((_, i) => i),
    xLabel: (i: number): string => nameOf(ttls[i] as AtTtl),
    width: CHART_WIDTH,
  } as const;
  const shares = (["exact", "semantic"] as const).map((tone) => ({
    name: `${tone} hits`,
    tone,
    values: ttls.map((each) => each[tone] / requests),
  }));
  const saved = ttls.map(({ savings }) => (isPriced(profile) ? Math.max(0, savings.net) : savings.tokens));
  return htmlReport(
    "Idem profile",
    <div class="grid">
      <Card title={summaryOf(profile)} isWide>
        {notesOf(profile).map((note) => (
          <p key={note} class="note">
            {note}
          </p>
        ))}
      </Card>
      <div class="grid wide">
        <Card title="Hit rate by TTL">
          <Chart title="Hit rate by TTL" {...axis} yLabel={percent} series={shares} />
        </Card>
        {profile.withTokens > 0 && (
          <Card title="Saving by TTL">
            <Chart
              title="Saving by TTL"
              {...axis}
              yLabel={isPriced(profile) ? (amount) => money(amount, currency) : short}
              series={[{ name: isPriced(profile) ? "net saving" : "tokens saved", tone: "exact", values: saved }]}
            />
          </Card>
        )}
      </div>
      {sectionsOf(profile).map(({ title, head, rows }, i) => (
        <Card key={title} title={title} isWide={i === 0}>
          <Table head={head} rows={rows} />
        </Card>
      ))}
    </div>,
  );
}

function sectionsOf(profile: Profile): Section[] {
  const { ttls, requests, withTokens, currency, repeated } = profile;
  const longest = ttls.at(-1) as AtTtl;
  const share = (amount: number): string => percent(amount / requests);
  const columns: [name: string, isShown: boolean, cell: (each: AtTtl) => string][] = [
    ["TTL", true, nameOf],
    ["exact", true, ({ exact }) => share(exact)],
    ["semantic", true, ({ semantic }) => share(semantic)],
    ["hit rate", true, ({ exact, semantic }) => share(exact + semantic)],
    ["tokens saved", withTokens > 0, ({ savings }) => count(savings.tokens)],
    ["net saving", isPriced(profile), ({ savings }) => money(savings.net, currency)],
    ["semantic adds", isPriced(profile), ({ savings }) => money(savings.semanticAdds, currency)],
    ["break-even", isPriced(profile), ({ savings }) => percent(savings.breakEvenHitRate)],
  ];
  const shown = columns.filter(([, isShown]) => isShown);
  const reasons = Object.entries(longest.reasons).sort((a, b) => b[1] - a[1]);
  return [
    {
      title: "Hits",
      head: shown.map(([name]) => name),
      rows: ttls.map((each) => shown.map(([, , cell]) => cell(each))),
    },
    {
      title: `Why the rest did not hit (TTL: ${nameOf(longest)})`,
      head: ["reason", "requests", "share"],
      rows: reasons.map(([reason, amount]) => [
        MEANINGS[reason] ? `${reason}: ${MEANINGS[reason]}` : reason,
        count(amount),
        share(amount),
      ]),
    },
    {
      title: "Most repeated questions",
      head: ["question", "asked", "hits"],
      rows: repeated.map(({ question, asked, hits }) => [question, count(asked), count(hits)]),
    },
  ].filter(({ rows }) => rows.length > 0);
}

function summaryOf({ requests, spanMs }: Profile): string {
  return `${count(requests)} requests${spanMs === undefined ? "" : ` over ${duration(spanMs)}`}`;
}

function notesOf(profile: Profile): string[] {
  const { requests, withTokens, spanMs, unreadableLines: lines } = profile;
  const unpriced = profile.ttls.at(-1)?.savings.unpriced ?? 0;
  return [
    lines.length > 0 &&
      `${count(lines.length)} ${lines.length === 1 ? "line holds" : "lines hold"} no request that Idem can read, and ${lines.length === 1 ? "is" : "are"} left out: ${lines.slice(0, 5).join(", ")}${lines.length > 5 ? " and more" : ""}.`,
    spanMs === undefined && "The log has no times, so nothing expires: these hit rates are upper bounds.",
    withTokens < requests &&
      `${withTokens === 0 ? "The log has" : `${count(requests - withTokens)} requests have`} no token counts, so no saving is counted for them.`,
    withTokens > 0 &&
      unpriced > 0 &&
      `${count(unpriced)} hits have no price. Give --config a file with "prices" to count their money.`,
    "It assumes that every reply can be stored, and that callers share one scope unless the log has their headers. To see whether the semantic hits are right, use shadow mode.",
  ].filter((note) => note !== false);
}

function isPriced({ ttls }: Profile): boolean {
  return ttls.some(({ savings }) => savings.breakEvenHitRate !== undefined);
}

function nameOf({ ttl }: AtTtl): string {
  return ttl === null ? "none" : duration(ttl * 1000);
}
