import type { AuditEntry } from "agent-kernel/sdk";
import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { dollars } from "../../../../faces/figures.ts";
import { useData } from "../server/commands.ts";
import type { Results } from "../server/results.ts";
import { Button } from "../ui/buttons.tsx";
import { actionOf } from "../ui/journals.tsx";
import { Badge, Select, Tabs } from "../ui/layout.tsx";
import { Loaded } from "../ui/states.tsx";
import { CopyButton, Plain } from "../ui/text.tsx";
import { count, words } from "../words.ts";

const MAX_ENTRIES = 1000;
const MAX_SHOWN_CHARACTERS = 500_000;

const seconds = (ms: number): string => `${(ms / 1000).toFixed(2)} s`;

/** What a turn really did, from the audit log, and what was really sent. */
export function Inspector({ turn, onClose }: { turn: string; onClose(): void }): ReactNode {
  const [tab, setTab] = useState<keyof typeof words.inspector.tabs>("trace");
  const ref = useRef<HTMLElement>(null);
  useEffect(() => ref.current?.focus(), []);
  return (
    <aside
      ref={ref}
      tabIndex={-1}
      className="inspector"
      aria-label={words.chat.inspect}
      onKeyDown={({ key }) => key === "Escape" && onClose()}
    >
      <div className="bar">
        <Tabs names={words.inspector.tabs} value={tab} onChange={setTab} />
        <span className="grow" />
        <Button icon={X} label={words.close} onClick={onClose} />
      </div>
      <div className="page stack" tabIndex={0}>
        {tab === "trace" ? <Trace turn={turn} /> : <Requests key={turn} turn={turn} />}
      </div>
    </aside>
  );
}

function Trace({ turn }: { turn: string }): ReactNode {
  return <Loaded query={useData("trace", { turn })}>{(trace) => <Timeline {...trace} />}</Loaded>;
}

function Timeline({
  started,
  ms,
  usd,
  unpricedCalls,
  modelCalls,
  tokens,
  files,
  hosts,
  entries,
}: Results["trace"]): ReactNode {
  const { inspector: names } = words;
  const facts = [
    [names.time, seconds(ms)],
    [words.usage.calls, String(modelCalls)],
    [words.usage.tokens, `${count(tokens.input)} → ${count(tokens.output)}`],
    [words.usage.cost, usd === 0 && unpricedCalls > 0 ? words.usage.noPrice : dollars(usd)],
    [names.read, files.read.join("\n")],
    [names.written, files.written.join("\n")],
    [names.hosts, hosts.join("\n")],
  ];
  // A call is recorded when it has ended, and is shown from where it began.
  const rows = entries
    .filter(isTelling)
    .slice(0, MAX_ENTRIES)
    .map((entry, index) => {
      const took = Number(entry.facts?.ms ?? 0);
      return {
        entry,
        index,
        took,
        at: Math.max(
          0,
          Number(entry.facts?.startedAt ?? Date.parse(entry.time) - took) - Date.parse(started),
        ),
      };
    })
    .sort((a, b) => a.at - b.at);
  const share = (part: number): string => `${Math.min(100, (100 * part) / Math.max(ms, 1))}%`;
  return (
    <>
      <dl className="facts">
        {facts.map(
          ([name, value]) =>
            value && (
              <div key={name}>
                <dt>{name}</dt>
                <dd className="wrap">{value}</dd>
              </div>
            ),
        )}
      </dl>
      <ol className="timeline">
        {rows.map(({ entry, index, at, took }) => (
          <li key={index}>
            <p className="row">
              <Badge state={stateOf(entry)} />
              <code className="grow">{entry.effect === "event" ? entry.resource : actionOf(entry)}</code>
              <span className="muted small">{took > 0 && seconds(took)}</span>
            </p>
            {entry.effect === "event" ? (
              <div className="track">
                <span style={{ marginLeft: share(at), width: share(took) }} />
              </div>
            ) : (
              <p className="muted small">{entry.rule}</p>
            )}
          </li>
        ))}
      </ol>
    </>
  );
}

function isTelling({ effect, capability, rule }: AuditEntry): boolean {
  return (
    effect === "deny" ||
    ["model.called", "tool.ended"].includes(capability) ||
    rule.startsWith("The owner was asked")
  );
}

function stateOf({ effect, capability, facts }: AuditEntry): string {
  if (effect !== "event") return effect;
  return facts?.isError ? "failed" : capability === "model.called" ? "model" : "tool";
}

function Requests({ turn }: { turn: string }): ReactNode {
  const [chosen, setChosen] = useState("0");
  return (
    <Loaded
      query={useData("model/requests", { turn })}
      empty={<p className="muted">{words.inspector.notKept}</p>}
    >
      {(all) => {
        const { body = "" } = all[Number(chosen)] ?? {};
        const options = Object.fromEntries(
          all.map(({ model }, index) => [index, `${index + 1} / ${all.length} · ${model}`]),
        );
        return (
          <>
            <div className="row">
              <Select
                label={words.inspector.tabs.request}
                options={options}
                value={chosen}
                onChange={setChosen}
              />
              <CopyButton text={() => body} />
            </div>
            <p className="muted small">{words.inspector.asSent}</p>
            <Plain>{indented(body).slice(0, MAX_SHOWN_CHARACTERS)}</Plain>
          </>
        );
      }}
    </Loaded>
  );
}

function indented(body: string): string {
  try {
    return JSON.stringify(JSON.parse(body), null, 2);
  } catch {
    return body;
  }
}
