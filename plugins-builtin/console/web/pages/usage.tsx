import { harmless } from "agent-kernel/sdk";
import { ChartColumn } from "lucide-react";
import { type ReactNode, useState } from "react";
import { dollars } from "../../../../faces/figures.ts";
import { useData } from "../server/commands.ts";
import type { Results, Sum } from "../server/results.ts";
import { Page, Row, Section, Select, Table, Tabs } from "../ui/layout.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { count, words } from "../words.ts";

const DAY_MS = 86_400_000;
const { usage: names } = words;
const PERIODS = Object.fromEntries([7, 30, 90].map((days) => [days, names.days(days)]));
const MEASURES = {
  cost: { of: ({ usd }: Sum) => usd ?? 0, text: dollars },
  tokens: { of: ({ input, output }: Sum) => input + output, text: count },
  calls: { of: ({ calls }: Sum) => calls, text: count },
};

type Measure = keyof typeof MEASURES;

function figureOf(sum: Sum, measure: Measure): string {
  const { of, text } = MEASURES[measure];
  return measure === "cost" && sum.usd === null ? names.noPrice : text(of(sum));
}

export default function Usage(): ReactNode {
  const [days, setDays] = useState("30");
  const [by, setBy] = useState<keyof typeof names.by>("model");
  const [chosen, setChosen] = useState<Measure>();
  const daily = useData("usage", { days }, { keepsLast: true });
  const grouped = useData("usage", { days, by }, { keepsLast: true });
  return (
    <Page
      title={words.places.usage}
      about={names.about}
      actions={<Select label={names.period} options={PERIODS} value={days} onChange={setDays} />}
    >
      <Loaded query={daily}>
        {({ total, rows, caps }) => {
          const measure = chosen ?? (total.usd ? "cost" : "tokens");
          return (
            <>
              {total.calls === 0 ? (
                <Empty icon={ChartColumn} title={names.none} />
              ) : (
                <>
                  <div className="totals">
                    {(Object.keys(MEASURES) as Measure[]).map((each) => (
                      <button
                        key={each}
                        type="button"
                        className="card"
                        aria-pressed={each === measure}
                        onClick={() => setChosen(each)}
                      >
                        <span className="muted small">{names[each]}</span>
                        <span className="figure">{figureOf(total, each)}</span>
                      </button>
                    ))}
                  </div>
                  <Chart rows={rows} days={Number(days)} measure={measure} />
                  <Tabs names={names.by} value={by} onChange={setBy} />
                  <Loaded query={grouped}>
                    {(report) => <Breakdown heading={names.by[by]} rows={report.rows} />}
                  </Loaded>
                </>
              )}
              {caps.length > 0 && <Caps caps={caps} />}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

/** The ledger's days are those of UTC. The same figures are in the table, under Day. */
function Chart({
  rows,
  days,
  measure,
}: {
  rows: Results["usage"]["rows"];
  days: number;
  measure: Measure;
}): ReactNode {
  const { of, text } = MEASURES[measure];
  const bars = Array.from({ length: days }, (_, i) => {
    const day = new Date(Date.now() - (days - 1 - i) * DAY_MS).toISOString().slice(0, 10);
    const row = rows.find(({ name }) => name === day);
    return { day, value: row ? of(row) : 0 };
  });
  const most = Math.max(...bars.map(({ value }) => value));
  return (
    <div className="card chart" role="img" aria-label={`${names[measure]} / ${names.by.day}`}>
      <p className="muted small">{text(most)}</p>
      <div className="bars">
        {bars.map(({ day, value }) => (
          <div key={day} title={`${day}: ${text(value)}`}>
            <span style={{ height: `${(100 * value) / (most || 1)}%` }} />
          </div>
        ))}
      </div>
      <p className="row muted small">
        <span className="grow">{bars[0]?.day}</span>
        {bars.at(-1)?.day}
      </p>
    </div>
  );
}

function Breakdown({ heading, rows }: { heading: string; rows: Results["usage"]["rows"] }): ReactNode {
  return (
    <Table
      label={heading}
      headings={[heading, names.calls, names.input, names.output, names.cost]}
      rows={rows.map((row) => [
        harmless(row.name ?? "—"),
        count(row.calls),
        count(row.input),
        count(row.output),
        figureOf(row, "cost"),
      ])}
    />
  );
}

function Caps({ caps }: Pick<Results["usage"], "caps">): ReactNode {
  return (
    <Section title={names.caps}>
      <ul className="rows">
        {caps.map(({ key, for: whose, unit, limit, used }) => {
          const text = unit === "usd" ? dollars : count;
          return (
            <Row
              key={`${key} ${whose}`}
              title={<code>{key}</code>}
              facts={[whose, used === undefined ? text(limit) : `${text(used)} / ${text(limit)}`]}
            >
              {used !== undefined && <progress aria-label={key} max={limit} value={used} />}
            </Row>
          );
        })}
      </ul>
    </Section>
  );
}
