import { createContext, use, useId, type ComponentProps, type ReactNode } from 'react';
import type { ProblemDetails, Role } from '#libs/contract/common';

export const FieldErrors = createContext<ProblemDetails['errors']>(undefined);

interface Labelled {
  label: string;
  /** The API's name for it, by which its errors are found. */
  name: string;
  hint?: string;
}

type Wiring = Pick<ComponentProps<'input'>, 'id' | 'name' | 'aria-invalid' | 'aria-describedby'>;

function Field({ label, name, hint, children }: Labelled & { children: (wiring: Wiring) => ReactNode }): ReactNode {
  const id = useId();
  const isWrong = use(FieldErrors)?.some(({ field }) => field === name);
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, name, 'aria-invalid': isWrong, 'aria-describedby': `${id}-hint` })}
      <small id={`${id}-hint`}>{hint}</small>
    </div>
  );
}

export function Input({ label, name, hint, ...input }: Labelled & ComponentProps<'input'>): ReactNode {
  return (
    <Field {...{ label, name, hint }}>
      {(wiring) => <input autoComplete="off" autoCapitalize="off" spellCheck={false} {...wiring} {...input} />}
    </Field>
  );
}

export function Select({ label, name, hint, ...select }: Labelled & ComponentProps<'select'>): ReactNode {
  return <Field {...{ label, name, hint }}>{(wiring) => <select {...wiring} {...select} />}</Field>;
}

export function Checkbox({ label, name }: Labelled): ReactNode {
  return (
    <label className="checkbox">
      <input type="checkbox" name={name} /> {label}
    </label>
  );
}

const POWERS: Record<Role, string> = { view: 'reads', edit: 'creates and changes', admin: 'deletes and grants access' };

export function RoleSelect({ roles, initial }: { roles: Role[]; initial?: Role }): ReactNode {
  return (
    <Select label="Role" name="role" defaultValue={initial}>
      {roles.map((role) => (
        <option key={role} value={role}>{`${role}: ${POWERS[role]}`}</option>
      ))}
    </Select>
  );
}

export const NameInput = (): ReactNode => (
  <Input label="Name" name="name" required hint="Lowercase letters, digits and hyphens" />
);

export const DURATION_HINT = 'Such as 90m, 12h or 30d';

/** What was entered in a form. */
export class Entries {
  private readonly data: FormData;

  constructor(form: HTMLFormElement) {
    this.data = new FormData(form);
  }

  text(name: string): string {
    const value = this.data.get(name);
    return typeof value === 'string' ? value.trim() : '';
  }

  optional(name: string): string | undefined {
    return this.text(name) || undefined;
  }

  isChecked(name: string): boolean {
    return this.data.has(name);
  }

  get role(): Role {
    return this.text('role') as Role;
  }
}
