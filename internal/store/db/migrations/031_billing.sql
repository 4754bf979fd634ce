CREATE TABLE products (
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    id            TEXT NOT NULL,
    name          TEXT NOT NULL,
    sku           TEXT,
    natural_key   TEXT,
    description   TEXT,
    unit_price    TEXT,
    currency      TEXT NOT NULL,
    tax_percent   TEXT,
    external_id   TEXT,
    custom_fields TEXT,
    version       INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    deleted_at    INTEGER,
    {{if .SQLite}}seq INTEGER PRIMARY KEY, UNIQUE{{else}}PRIMARY KEY{{end}} (workspace_id, id)
);
CREATE INDEX products_deleted ON products (workspace_id, id) WHERE deleted_at IS NOT NULL;
CREATE UNIQUE INDEX products_external ON products (external_id, workspace_id) WHERE external_id IS NOT NULL AND deleted_at IS NULL;
CREATE INDEX products_by_updated_at ON products (workspace_id, updated_at, id) WHERE deleted_at IS NULL;
CREATE UNIQUE INDEX products_key ON products (natural_key, workspace_id) WHERE natural_key IS NOT NULL AND deleted_at IS NULL;
{{searchTable "products"}}

CREATE TABLE quotes (
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    id            TEXT NOT NULL,
    title         TEXT NOT NULL,
    status        TEXT NOT NULL,
    company_id    TEXT,
    contact_id    TEXT,
    deal_id       TEXT,
    currency      TEXT NOT NULL,
    lines         TEXT,
    notes         TEXT,
    net_cents     INTEGER,
    tax_cents     INTEGER,
    total_cents   INTEGER,
    taxes         TEXT,
    valid_until   TEXT,
    external_id   TEXT,
    custom_fields TEXT,
    version       INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    deleted_at    INTEGER,
    {{if .SQLite}}seq INTEGER PRIMARY KEY, UNIQUE{{else}}PRIMARY KEY{{end}} (workspace_id, id)
);
CREATE INDEX quotes_deleted ON quotes (workspace_id, id) WHERE deleted_at IS NOT NULL;
CREATE UNIQUE INDEX quotes_external ON quotes (external_id, workspace_id) WHERE external_id IS NOT NULL AND deleted_at IS NULL;
CREATE INDEX quotes_by_updated_at ON quotes (workspace_id, updated_at, id) WHERE deleted_at IS NULL;
CREATE INDEX quotes_company ON quotes (company_id, workspace_id, id) WHERE company_id IS NOT NULL;
CREATE INDEX quotes_contact ON quotes (contact_id, workspace_id, id) WHERE contact_id IS NOT NULL;
CREATE INDEX quotes_deal ON quotes (deal_id, workspace_id, id) WHERE deal_id IS NOT NULL;
{{searchTable "quotes"}}

-- An issued invoice goes on naming a customer who has been purged, so it has no foreign keys.
CREATE TABLE invoices (
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    id            TEXT NOT NULL,
    title         TEXT NOT NULL,
    status        TEXT NOT NULL,
    company_id    TEXT,
    contact_id    TEXT,
    deal_id       TEXT,
    currency      TEXT NOT NULL,
    lines         TEXT,
    notes         TEXT,
    net_cents     INTEGER,
    tax_cents     INTEGER,
    total_cents   INTEGER,
    taxes         TEXT,
    quote_id      TEXT,
    due_date      TEXT,
    buyer_tax_id  TEXT,
    buyer_reference TEXT,
    zero_tax_reason TEXT,
    type          TEXT NOT NULL,
    number        TEXT,
    issue_date    TEXT,
    paid_cents    INTEGER,
    credited_cents INTEGER,
    due_cents     INTEGER,
    credits_id    TEXT,
    seller        TEXT,
    buyer         TEXT,
    external_id   TEXT,
    custom_fields TEXT,
    version       INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    deleted_at    INTEGER,
    {{if .SQLite}}seq INTEGER PRIMARY KEY, UNIQUE{{else}}PRIMARY KEY{{end}} (workspace_id, id)
);
CREATE INDEX invoices_deleted ON invoices (workspace_id, id) WHERE deleted_at IS NOT NULL;
CREATE UNIQUE INDEX invoices_external ON invoices (external_id, workspace_id) WHERE external_id IS NOT NULL AND deleted_at IS NULL;
CREATE INDEX invoices_by_updated_at ON invoices (workspace_id, updated_at, id) WHERE deleted_at IS NULL;
CREATE INDEX invoices_company ON invoices (company_id, workspace_id, id) WHERE company_id IS NOT NULL;
CREATE INDEX invoices_contact ON invoices (contact_id, workspace_id, id) WHERE contact_id IS NOT NULL;
CREATE INDEX invoices_deal ON invoices (deal_id, workspace_id, id) WHERE deal_id IS NOT NULL;
CREATE INDEX invoices_quote ON invoices (quote_id, workspace_id, id) WHERE quote_id IS NOT NULL;
CREATE INDEX invoices_credits ON invoices (credits_id, workspace_id, id) WHERE credits_id IS NOT NULL;
CREATE INDEX invoices_by_status ON invoices (workspace_id, status, id) WHERE deleted_at IS NULL;
CREATE UNIQUE INDEX invoices_number ON invoices (number, workspace_id) WHERE number IS NOT NULL;
{{searchTable "invoices"}}

CREATE TABLE payments (
    workspace_id  TEXT NOT NULL REFERENCES workspaces (id),
    id            TEXT NOT NULL,
    title         TEXT NOT NULL,
    invoice_id    TEXT NOT NULL,
    amount_cents  INTEGER NOT NULL,
    currency      TEXT NOT NULL,
    paid_on       TEXT NOT NULL,
    method        TEXT,
    reference     TEXT,
    external_id   TEXT,
    custom_fields TEXT,
    version       INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    deleted_at    INTEGER,
    {{if .SQLite}}seq INTEGER PRIMARY KEY, UNIQUE{{else}}PRIMARY KEY{{end}} (workspace_id, id)
);
CREATE INDEX payments_deleted ON payments (workspace_id, id) WHERE deleted_at IS NOT NULL;
CREATE UNIQUE INDEX payments_external ON payments (external_id, workspace_id) WHERE external_id IS NOT NULL AND deleted_at IS NULL;
CREATE INDEX payments_by_updated_at ON payments (workspace_id, updated_at, id) WHERE deleted_at IS NULL;
CREATE INDEX payments_invoice ON payments (invoice_id, workspace_id, id) WHERE invoice_id IS NOT NULL;
{{searchTable "payments"}}
