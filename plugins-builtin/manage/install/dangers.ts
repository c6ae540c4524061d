type Power = readonly [capabilities: RegExp, words: string];

const SEES: Power[] = [
  [/^resource\.(read|search)\b/, "reads your files"],
  [/^(secret|environment)\.read\b/, "reads a secret"],
  [
    /^(hook\.tap|service\.use:(sessions|agent)$|service\.use(:\*)?$|contribute:providers$)/,
    "sees what you and your agent do",
  ],
  [/^kernel\.inspect\b/, "reads your config and logs"],
];
const SENDS = /^network\.(fetch|connect|raw)\b/;

/** What capabilities allow together that none of them says alone. */
export function dangersOf(capabilities: readonly string[]): string[] {
  const has = (pattern: RegExp): boolean => capabilities.some((each) => pattern.test(each));
  const dangers = SEES.flatMap(([pattern, words]) =>
    has(pattern) && has(SENDS) ? [`It ${words} and can reach the network, so it could send that away.`] : [],
  );
  if (has(/^resource\.write\b/) && has(SENDS))
    dangers.push("It changes your files and can reach the network, so it could put anything into them.");
  if (has(/^process\.unconfined\b/)) dangers.push("It can ask you to run programs that no jail confines.");
  if (has(/^origin\.issue\b/) && has(/^(service\.use|contribution\.use)\b/))
    dangers.push("It can act in your name and use other plugins, so it could grant itself anything.");
  return dangers;
}
