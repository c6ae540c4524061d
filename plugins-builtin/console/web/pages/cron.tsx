import { harmless, type WorkflowRun } from "agent-kernel/sdk";
import { CalendarClock, Pause, Play, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { act, useData } from "../server/commands.ts";
import type { Results } from "../server/results.ts";
import { Action } from "../ui/buttons.tsx";
import { CommandButton } from "../ui/form.tsx";
import { Badge, Page, Row, Section, Table } from "../ui/layout.tsx";
import { Empty, Loaded, Problem, Warnings } from "../ui/states.tsx";
import { Plain } from "../ui/text.tsx";
import { instant, when, words } from "../words.ts";

const LIVE = { everyMs: 5000 };
const ADDING = {
  command: "cron/add",
  only: ["name", "prompt", "cron", "every", "at"],
  more: ["say", "tool", "workflow", "input", "tz", "quiet", "deliver", "agent", "autonomy", "dailyUsd"],
  verb: words.add,
};

export default function Cron(): ReactNode {
  const history = useData("cron/history", { limit: 50 }, LIVE).data ?? [];
  const { columns } = words;
  return (
    <Page
      title={words.places.cron}
      about={words.cron.about}
      actions={
        <CommandButton icon={Plus} tone="primary" form={ADDING}>
          {words.cron.add}
        </CommandButton>
      }
    >
      <Loaded
        query={useData("cron/list", {}, LIVE)}
        empty={<Empty icon={CalendarClock} title={words.cron.none} text={words.cron.noneText} />}
      >
        {(jobs) => (
          <ul className="rows">
            {jobs.map((job) => (
              <Job key={job.id} {...job} />
            ))}
          </ul>
        )}
      </Loaded>
      {history.length > 0 && (
        <Section title={words.history}>
          <Table
            label={words.history}
            headings={[columns.time, words.fields.name, columns.outcome, columns.message]}
            rows={history.map(({ dueAt, job, state, note = "" }) => [
              <time key="time">{instant(dueAt)}</time>,
              job,
              <Badge key="state" state={state} />,
              <p key="note" className="long clamp">
                {harmless(note ?? "")}
              </p>,
            ])}
          />
        </Section>
      )}
    </Page>
  );
}

function Job({
  id,
  name,
  state,
  schedule = "",
  zone,
  nextAt,
  does = "",
  reason,
}: Results["cron/list"][number]): ReactNode {
  const [trial, setTrial] = useState<WorkflowRun>();
  const isPaused = state === "paused";
  // The next run is shown in the browser's zone, which an expression's hours need not be in.
  const times = /^[\d*]/.test(schedule) ? `${schedule} (${zone})` : schedule;
  // Two users' jobs may have one name.
  const job = { name: id };
  const actions = (
    <>
      <Action run={() => act<WorkflowRun>("cron/run", job).then(setTrial)}>{words.cron.tryIt}</Action>
      <Action
        icon={isPaused ? Play : Pause}
        label={isPaused ? words.cron.resume : words.cron.pause}
        run={() => act(isPaused ? "cron/resume" : "cron/pause", job)}
      />
      <Action
        icon={Trash2}
        label={words.remove}
        confirm={words.removeIt(name)}
        run={() => act("cron/remove", job)}
      />
    </>
  );
  return (
    <Row
      title={name}
      state={state}
      facts={[times, !!nextAt && words.cron.next(when(nextAt))]}
      actions={actions}
    >
      <p className="clamp">{harmless(does)}</p>
      <Warnings texts={[reason, ...(trial?.refusals ?? [])]} />
      <Problem error={trial?.error} />
      {trial?.output && <Plain>{trial.output}</Plain>}
    </Row>
  );
}
