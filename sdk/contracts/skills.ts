declare module "../core/wiring.ts" {
  interface Services {
    scan: ScanService;
  }
  interface Points {
    skills: Skill;
  }
}

/** Instructions that the model reads when it needs them. A `SKILL.md` under `skills/` is one. */
export interface Skill {
  /** A plugin's skill is listed as `<plugin id>:<name>`. */
  name: string;
  /** Tells the model when to use it. */
  description: string;
  /** The folder that holds its files, from the plugin's own. Nothing outside it is read. */
  folder: string;
  /** The file with the instructions, from the plugin's folder: `SKILL.md` in `folder` by default. */
  file?: string;
  /** The files that the model is told of, from the folder of `file`. */
  files?: string[];
  /** What a person may type after `/name`. */
  argumentHint?: string;
  /** Who may invoke it: both by default. */
  invokedBy?: ("person" | "model")[];
  /** Once it is loaded, only these run for the rest of the turn. Other products' names are understood. */
  allowedTools?: string[];
  requires?: SkillRequirements;
  /** Why it cannot be used, if its file is at fault. */
  broken?: string;
}

/** What a skill needs of the machine. Until it has that, the model is not told of it. */
export interface SkillRequirements {
  /** Programs, all of which must be on `PATH`. */
  bins?: string[];
  /** Programs, one of which must be. */
  anyBins?: string[];
  /** Environment variables that must be set. */
  env?: string[];
  /** Keys of `config.yaml`, with dots, that must be set and not false. */
  config?: string[];
  /** The systems that it is for: `darwin`, `linux` or `win32`. */
  os?: string[];
}

/** Looks through text that a model will take for instructions, as skills are when they are installed. */
export interface ScanService {
  /** If the scan finds anything, the owner is asked, and without a yes it throws `CAPABILITY_DENIED`. */
  vet(instructions: { name: string; text: string }): Promise<void>;
}
