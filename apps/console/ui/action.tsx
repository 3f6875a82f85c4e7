import { useMutation, type UseMutationResult } from '@tanstack/react-query';
import { useEffect, useId, useRef, useState, type ReactNode, type SubmitEvent } from 'react';
import { ApiError, queries } from '../api/client.ts';
import { Entries, FieldErrors, Input } from './fields.tsx';
import { Alert } from './states.tsx';

interface ActionProps<Result> {
  /** On the button that opens the dialog. */
  label: string;
  title: string;
  /** On the button that does it, if not `label`. */
  verb?: string;
  kind?: 'primary' | 'danger';
  /** A name that must be typed first. */
  confirmBy?: string;
  run: (entries: Entries) => Promise<Result>;
  /** Shown in place of the form afterwards. Without it, the dialog closes. */
  outcome?: (result: Result) => ReactNode;
  children?: ReactNode;
}

/** A change, after which whatever is on screen is read again. */
export const useChange = <Result, Given = void>(
  change: (given: Given) => Promise<Result>,
): UseMutationResult<Result, Error, Given> =>
  useMutation({ mutationFn: change, onSuccess: () => void queries.invalidateQueries() });

function Dialog<Result>(props: ActionProps<Result> & { onClose: () => void }): ReactNode {
  const { label, title, verb = label, kind, confirmBy, run, outcome, children, onClose } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [typed, setTyped] = useState('');
  const change = useChange(run);
  useEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  const submit = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    if (!change.isPending) change.mutate(new Entries(event.currentTarget), { onSuccess: outcome ? undefined : close });
  };
  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby={titleId}>
      <h2 id={titleId}>{title}</h2>
      {change.isSuccess && outcome ? (
        <div className="form">
          {outcome(change.data)}
          <footer>
            <button onClick={close}>Done</button>
          </footer>
        </div>
      ) : (
        <form className="form" onSubmit={submit}>
          <FieldErrors value={change.error instanceof ApiError ? change.error.problem.errors : undefined}>
            {children}
          </FieldErrors>
          {confirmBy && (
            <Input
              label={`Type ${confirmBy} to confirm`}
              name="confirmation"
              onChange={(event) => setTyped(event.target.value.trim())}
            />
          )}
          {change.error && <Alert>{change.error.message}</Alert>}
          <footer>
            <button type="button" onClick={close}>
              Cancel
            </button>
            <button
              className={kind === 'danger' ? 'destructive' : 'primary'}
              disabled={confirmBy !== undefined && typed !== confirmBy}
              aria-busy={change.isPending}
            >
              {verb}
            </button>
          </footer>
        </form>
      )}
    </dialog>
  );
}

/** A button that asks in a dialog, and then does something. */
export function Action<Result>(props: ActionProps<Result>): ReactNode {
  // A dialog tells of its closing a frame late. So each opening gets a new one, or a quick key press would be lost.
  const [opening, setOpening] = useState(0);
  return (
    <>
      <button className={props.kind} aria-haspopup="dialog" onClick={() => setOpening(opening + 1)}>
        {props.label}
      </button>
      {opening > 0 && <Dialog key={opening} {...props} onClose={() => setOpening(0)} />}
    </>
  );
}
