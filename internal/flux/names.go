package flux

import "github.com/helmlatch/helmlatch/internal/flux/visible"

// The annotations that users write.
const (
	DependsOnAnnotation = "helmlatch.io/depends-on"
	AllowAnnotation     = "helmlatch.io/allow"
	GateAnnotation      = "helmlatch.io/gate"
)

// What helmlatch generates.
const (
	DigestAnnotation = visible.DigestAnnotation
	AfterAnnotation  = visible.AfterAnnotation
	// GatePrefix starts the readyExpr of a generated spec.dependsOn entry.
	GatePrefix = "// helmlatch: needs "
)

// TransientMark is in each denial that the same write may not get again. Flux copies a denial into a status, where watch looks for this.
const TransientMark = "[transient]"

// AuditElement stands before the secret in the webhook paths that a replica in audit mode writes.
const AuditElement = "/audit"
