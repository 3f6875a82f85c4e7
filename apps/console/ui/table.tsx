import { useState, type ReactNode } from 'react';
import { showNumber } from './format.tsx';
import { Loaded, type Source } from './states.tsx';

const PAGE_SIZE = 50;

interface TableProps<Row> {
  /** What each column shows, by its heading. */
  columns: Record<string, (row: Row) => ReactNode>;
  keyOf: (row: Row, index: number) => string;
  actions?: (row: Row) => ReactNode;
  empty?: ReactNode;
}

/** Draws a page of rows at a time, so that a long list costs no more than a short one. */
export function Table<Row>({ rows, columns, keyOf, actions, empty }: TableProps<Row> & { rows: Row[] }): ReactNode {
  const [wanted, setPage] = useState(0);
  if (rows.length === 0) return empty;
  const lastPage = Math.ceil(rows.length / PAGE_SIZE) - 1;
  const page = Math.min(wanted, lastPage);
  const first = page * PAGE_SIZE;
  const shown = rows.slice(first, first + PAGE_SIZE);
  return (
    <>
      <div className="scroller">
        <table>
          <thead>
            <tr>
              {Object.keys(columns).map((heading) => (
                <th key={heading}>{heading}</th>
              ))}
              {actions && <th aria-label="Actions" />}
            </tr>
          </thead>
          <tbody>
            {shown.map((row, index) => (
              <tr key={keyOf(row, index)}>
                {Object.entries(columns).map(([heading, cell]) => (
                  <td key={heading}>{cell(row)}</td>
                ))}
                {actions && <td className="actions">{actions(row)}</td>}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {lastPage > 0 && (
        <footer>
          <span className="muted">{`${showNumber(first + 1)}–${showNumber(first + shown.length)} of ${showNumber(rows.length)}`}</span>
          <button disabled={page === 0} onClick={() => setPage(page - 1)}>
            Previous
          </button>
          <button disabled={page === lastPage} onClick={() => setPage(page + 1)}>
            Next
          </button>
        </footer>
      )}
    </>
  );
}

export function LoadedTable<Row>({ from, ...table }: TableProps<Row> & { from: Source<Row[]> }): ReactNode {
  return <Loaded from={from}>{(rows) => <Table rows={rows} {...table} />}</Loaded>;
}

export const byId = ({ id }: { id: string }): string => id;

/** A cell with a second, fainter line. */
export function Stacked({ children, note }: { children: ReactNode; note?: string | null }): ReactNode {
  return (
    <>
      {children}
      {note && <div className="note">{note}</div>}
    </>
  );
}
