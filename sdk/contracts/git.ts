declare module "../core/wiring.ts" {
  interface Services {
    git: GitService;
  }
}

/** What other plugins need to know of git. */
export interface GitService {
  /** The variables that make a jailed git commit in the owner's name, and wait for no editor or password. */
  environment(): Promise<Record<string, string>>;
  /** Needs `git.read`. The web address of one of the workspace's remotes, with no password. */
  remote(name: string): Promise<string>;
}
