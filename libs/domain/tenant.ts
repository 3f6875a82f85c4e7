import type { Amounts } from '#libs/contract/budgets';
import type { TemplateSpec } from '#libs/contract/templates';

export interface TenantRecord {
  id: string;
  name: string;
  createdAt: Date;
  /** The items that are not the default. */
  budget: Amounts;
  templateName: string | null;
  /** The namespaces of the super cluster whose VirtualClusters are this tenant's. */
  namespaces: string[];
  /** The paths of the fields that the last apply gave. */
  applied: string[];
}

export interface TemplateRecord {
  name: string;
  /** The names of those that may use it, or *. */
  tenants: string[];
  spec: TemplateSpec;
  applied: string[];
}
