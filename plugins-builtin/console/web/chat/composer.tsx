import { KernelError, MAX_IMAGE_BYTES, type SessionFile } from "agent-kernel/sdk";
import { ArrowUp, Paperclip, Square, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { useData } from "../server/commands.ts";
import { fetchJson } from "../server/requests.ts";
import { keep } from "../stored.ts";
import { Action, Button, FileButton } from "../ui/buttons.tsx";
import { useDropping } from "../ui/dropping.ts";
import { Problem } from "../ui/states.tsx";
import { words } from "../words.ts";
import type { Wish } from "./conversation.ts";
import type { Image } from "./items.ts";
import { Microphone } from "./microphone.tsx";

const MAX_FILES = 20;
const MAX_BYTES = 25 * 1024 * 1024;

interface Props {
  draftKey: string;
  isRunning: boolean;
  onSay(wish: Wish): Promise<void>;
  onStop(): Promise<void>;
  children: ReactNode;
}

/** The draft is kept in the browser until the server has what it says. */
export function Composer({ draftKey, isRunning, onSay, onStop, children }: Props): ReactNode {
  const [text, setText] = useState(() => localStorage.getItem(draftKey) ?? "");
  const [files, setFiles] = useState<File[]>([]);
  const [{ isSending, error }, setStatus] = useState<{ isSending?: boolean; error?: unknown }>({});
  const field = useRef<HTMLTextAreaElement>(null);
  const isHeldOver = useDropping((dropped) => attach([...dropped.files]));
  const speech = useData("console/speech").data;
  // On a phone, the focus would bring up a keyboard over the conversation.
  const hasKeyboard = matchMedia("(pointer: fine)").matches;

  useEffect(() => {
    if (hasKeyboard) field.current?.focus();
  }, [hasKeyboard]);

  function attach(more: File[]): void {
    const isTooMuch = files.length + more.length > MAX_FILES || more.some(({ size }) => size > MAX_BYTES);
    setStatus(isTooMuch ? { error: new KernelError("LIMIT_EXCEEDED", words.chat.tooLarge) } : {});
    if (!isTooMuch) setFiles([...files, ...more]);
  }

  async function send(): Promise<void> {
    if (isSending || (!text.trim() && files.length === 0)) return;
    setStatus({ isSending: true });
    try {
      await onSay(await wishOf(text, files));
      // What has been typed meanwhile stays.
      const typed = field.current?.value ?? localStorage.getItem(draftKey) ?? "";
      const rest = typed.startsWith(text) ? typed.slice(text.length) : typed;
      keep(draftKey, rest);
      setText(rest);
      setFiles((now) => now.filter((file) => !files.includes(file)));
      setStatus({});
    } catch (thrown) {
      setStatus({ error: thrown });
    }
  }

  /** The heading tells the model that words may be misheard, and keeps them from being taken for a command. */
  const sendNote = (heard: string): Promise<void> =>
    onSay({ prompt: `[Voice note] ${heard}`, isSpoken: true });

  function onKeyDown(event: KeyboardEvent): void {
    // With an input method, Enter picks a word. Safari reports that only as key 229.
    const isComposing = event.nativeEvent.isComposing || event.keyCode === 229;
    if (event.key !== "Enter" || event.shiftKey || isComposing || !hasKeyboard) return;
    event.preventDefault();
    void send();
  }

  const label = isRunning ? words.chat.steer : words.chat.placeholder;
  return (
    <div className="composing">
      <Problem error={error} />
      <div className="composer" data-dropping={isHeldOver}>
        {files.length > 0 && (
          <div className="row">
            {files.map((file, index) => (
              <span key={`${file.name} ${file.lastModified}`} className="chip">
                <span className="clip">{file.name}</span>
                <Button
                  icon={X}
                  label={`${words.remove} ${file.name}`}
                  onClick={() => setFiles(files.toSpliced(index, 1))}
                />
              </span>
            ))}
          </div>
        )}
        <textarea
          ref={field}
          rows={Math.min(10, text.split("\n").length)}
          aria-label={words.chat.message}
          placeholder={label}
          value={text}
          onKeyDown={onKeyDown}
          onPaste={({ clipboardData }) => clipboardData.files.length > 0 && attach([...clipboardData.files])}
          onChange={({ target }) => {
            keep(draftKey, target.value);
            setText(target.value);
          }}
        />
        <div className="tools">
          <FileButton icon={Paperclip} label={words.chat.attach} onFiles={attach} />
          {children}
          <span className="grow" />
          {isRunning && <Action icon={Square} label={words.stop} className="outlined" run={onStop} />}
          {speech?.isThere && <Microphone onHeard={sendNote} onError={(error) => setStatus({ error })} />}
          <Button
            icon={ArrowUp}
            label={words.chat.send}
            tone="primary"
            aria-busy={isSending}
            disabled={!text.trim() && files.length === 0}
            onClick={send}
          />
        </div>
      </div>
    </div>
  );
}

/** Each file is staged once, however often sending is tried. */
const staged = new WeakMap<File, SessionFile>();

async function wishOf(text: string, files: File[]): Promise<Wish> {
  const images: Image[] = [];
  for (const file of files) {
    if (!staged.has(file))
      staged.set(file, await fetchJson("console/staged", { query: { name: file.name }, body: file }));
    if (/^image\/(png|jpeg|gif|webp)$/.test(file.type) && file.size <= MAX_IMAGE_BYTES)
      images.push({ type: "image", mimeType: file.type, data: await base64Of(file) });
  }
  const notes = files.map((file) => `[Attached: ${staged.get(file)?.filePath}]`);
  return { prompt: [text.trim(), ...notes].filter(Boolean).join("\n"), images };
}

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^[^,]*,/, ""));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
