"""Records, their audit trail, the queue, the outbox and accounts."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None
REFUSAL = "'the audit trail is append-only'"


def upgrade() -> None:
    op.create_table(
        "audit_events",
        sa.Column("sequence", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("resource", sa.Text(), nullable=False),
        sa.Column("sample_id", sa.Text(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("sequence"),
    )
    op.create_index("ix_audit_events_resource", "audit_events", ["resource", "sequence"])
    op.create_index("ix_audit_events_sample_id", "audit_events", ["sample_id", "sequence"])
    op.create_table(
        "awaited",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("place", sa.Text(), nullable=False),
        sa.Column("sample_id", sa.Text(), nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("key", "place"),
    )
    op.create_index(op.f("ix_awaited_sample_id"), "awaited", ["sample_id"])
    op.create_table(
        "controls",
        sa.Column("control_id", sa.Text(), nullable=False),
        sa.Column("sample_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("control_id", "sample_id"),
    )
    op.create_index(op.f("ix_controls_sample_id"), "controls", ["sample_id"])
    op.create_table(
        "deliveries",
        sa.Column("webhook_id", sa.Text(), nullable=False),
        sa.Column("sequence", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("due", sa.Double(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("last_error", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("webhook_id", "sequence"),
    )
    op.create_index(op.f("ix_deliveries_due"), "deliveries", ["due"])
    op.create_table(
        "jobs",
        sa.Column("plate_id", sa.Text(), nullable=False),
        sa.Column("reading", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("due", sa.Double(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("last_error", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("plate_id", "reading"),
    )
    op.create_index(op.f("ix_jobs_due"), "jobs", ["due"])
    op.create_table(
        "log_in_failures",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("wait_until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "measurements",
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("sha256"),
    )
    op.create_table(
        "methods",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_methods_position"), "methods", ["position"])
    op.create_table(
        "plates",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("sample_id", sa.Text()),
        sa.Column("state", sa.Text()),
        sa.Column("words", sa.Text()),
        sa.Column("needs_review", sa.Boolean()),
        sa.Column("unmatched", sa.Boolean()),
        sa.Column("clean_negative", sa.Boolean()),
        sa.Column("model_version", sa.Text()),
        sa.Column("week", sa.Integer()),
        sa.Column("correction", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_plates_clean_negative", "plates", ["clean_negative", "position"])
    op.create_index("ix_plates_needs_review", "plates", ["needs_review", "position"])
    op.create_index(op.f("ix_plates_position"), "plates", ["position"])
    op.create_index("ix_plates_sample_id", "plates", ["sample_id", "position"])
    op.create_index("ix_plates_state", "plates", ["state", "position"])
    op.create_index("ix_plates_unmatched", "plates", ["unmatched", "position"])
    op.create_table(
        "releases",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("sample_id", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_releases_position"), "releases", ["position"])
    op.create_index("ix_releases_sample_id", "releases", ["sample_id", "position"])
    op.create_table(
        "requests",
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("plate_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("sha256"),
    )
    op.create_table(
        "samples",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("state", sa.Text()),
        sa.Column("sampling_point", sa.Text()),
        sa.Column("product", sa.Text()),
        sa.Column("batch", sa.Text()),
        sa.Column("words", sa.Text()),
        sa.Column("time", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_samples_batch", "samples", ["batch", "position"])
    op.create_index(op.f("ix_samples_position"), "samples", ["position"])
    op.create_index("ix_samples_product", "samples", ["product", "position"])
    op.create_index("ix_samples_sampling_point", "samples", ["sampling_point", "position"])
    op.create_index("ix_samples_state", "samples", ["state", "position"])
    op.create_index("ix_samples_time", "samples", ["time", "position"])
    op.create_table(
        "sessions",
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("authenticated", sa.Double(), nullable=False),
        sa.Column("expires", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("sha256"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_tokens_position"), "tokens", ["position"])
    op.create_index(op.f("ix_tokens_sha256"), "tokens", ["sha256"])
    op.create_table(
        "users",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_users_position"), "users", ["position"])
    op.create_table(
        "webhooks",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_webhooks_position"), "webhooks", ["position"])
    _protect_the_audit_trail()


def _protect_the_audit_trail() -> None:
    if op.get_bind().dialect.name == "sqlite":
        for verb in ("update", "delete"):
            op.execute(
                f"CREATE TRIGGER no_audit_{verb} BEFORE {verb} ON audit_events"
                f" BEGIN SELECT RAISE(ABORT, {REFUSAL}); END"
            )
        return
    op.execute(
        "CREATE OR REPLACE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql"
        f" AS $$ BEGIN RAISE EXCEPTION {REFUSAL}; END $$"
    )
    op.execute(
        "CREATE TRIGGER no_audit_change BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_events"
        " EXECUTE FUNCTION refuse_audit_change()"
    )
