package supervise

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/ids"
	"github.com/bureauhq/bureau/internal/lib/secret"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	// approvalTTL is how long an approval waits for its decision.
	approvalTTL = 7 * 24 * time.Hour
	// retention outlasts the 30 days of an idempotency key that names an approval.
	retention = approvalTTL + 31*24*time.Hour
	// maxPending is how many approvals one account may have waiting.
	maxPending = 500

	sealPurpose = "approval arguments"
)

// A Service stores the calls that wait for approval. It is safe for concurrent use.
type Service struct {
	DB    *db.DB
	Audit *audit.Log
	Key   *secret.Key
	Files *file.Store
}

// A Call is the input of a request that is held back.
type Call struct {
	// Args is the bound input, in which files are ids.
	Args schema.Args
	// Lent holds the files that were received for this call alone, and are not yet added.
	Lent []file.File
	// BodyID names the one of them that is the request's body.
	BodyID string
}

// A Payload is what it takes to make a call later. It is a stored format, and holds
// none of the caller's rights, which are looked up afresh.
type Payload struct {
	// Args is replaced by Sealed if it holds a secret.
	Args   schema.Args `json:"args,omitempty"`
	Sealed []byte      `json:"sealed,omitempty"`
	BodyID string      `json:"body_id,omitempty"`

	Method    op.AuthMethod `json:"method"`
	Interface op.Interface  `json:"interface"`
	Patterns  op.Patterns   `json:"patterns,omitzero"`

	Options op.Options `json:"options"`
}

// Request stores the approval that the transaction's request needs, unless the same
// call is waiting already. It reports whether it did, and so has kept the call's files.
func (s *Service) Request(ctx context.Context, tx *handler.Tx, call Call, held *Held) (a Stored, made bool, err error) {
	inputs, fingerprint, err := s.identify(ctx, tx, call)
	if err != nil {
		return a, false, err
	}
	if err := tx.DB.Lock(ctx, "approvals/"+tx.Caller.AccountID); err != nil {
		return a, false, err
	}
	a, err = Scan(tx.DB.Row(ctx, Select+` AND a.status = 'pending' AND a.account_id = ? AND a.fingerprint = ? AND a.expires_at > ?`,
		tx.Now, tx.Caller.AccountID, fingerprint, tx.Now))
	if err == nil { // which a decision that is being made must not pass unseen
		a, err = Lock(ctx, tx.DB, a.ID)
		return a, false, err
	} else if !errors.Is(err, db.ErrNoRows) {
		return a, false, err
	}
	if err := checkRoom(ctx, tx); err != nil {
		return a, false, err
	}
	a = Stored{Preview: held.preview, Approval: Approval{
		ID: ids.New("apr"), Status: Pending, Operation: tx.Operation.ID, AccountID: tx.Caller.AccountID, Changes: held.changes, Why: held.preview.Why,
	}}
	if err := s.keepFiles(ctx, tx, a.ID, call.Lent, inputs); err != nil {
		return a, false, err
	}
	a.record(tx, "requested")
	return a, true, s.insert(ctx, tx, a, call, fingerprint)
}

// identify returns the ids of a call's files, and a fingerprint that knows them by
// their content. It is keyed, since the arguments may hold a password.
func (s *Service) identify(ctx context.Context, tx *handler.Tx, call Call) (inputs []string, fingerprint string, err error) {
	digest := func(_, id string) (string, error) {
		inputs = append(inputs, id)
		if i := slices.IndexFunc(call.Lent, func(f file.File) bool { return f.ID == id }); i >= 0 {
			return call.Lent[i].SHA256, nil
		}
		f, err := file.Load(ctx, tx.DB.Handle, id)
		return f.SHA256, err
	}
	args, err := op.MapFiles(tx.Operation, call.Args, digest)
	var body string
	if err == nil && call.BodyID != "" {
		body, err = digest("", call.BodyID)
	}
	if err != nil {
		return nil, "", err
	}
	mac, err := s.Key.Sign("approval", []byte(strings.Join([]string{tx.Caller.CredentialID, tx.Operation.ID, string(args.JSON()), body, string(schema.Marshal(optionsOf(tx.Request)))}, "\n")))
	return inputs, hex.EncodeToString(mac), err
}

// optionsOf returns the options that bear on what a call does.
func optionsOf(r *handler.Request) op.Options {
	options := r.Options
	options.IdempotencyKey, options.WaitSeconds = "", 0
	return options
}

func checkRoom(ctx context.Context, tx *handler.Tx) error {
	var pending int
	err := tx.DB.Row(ctx, `SELECT COUNT(*) FROM approvals WHERE workspace_id = :workspace AND account_id = ? AND status = 'pending'`, tx.Caller.AccountID).Scan(&pending)
	if err != nil || pending < maxPending {
		return err
	}
	return fault.Newf(fault.Conflict, "This account has %d calls waiting for approval, which is its limit.", maxPending).
		WithRemediation("Ask a person to decide on them at %s/console/approvals, then send the call again.", tx.BaseURL)
}

func (s *Service) keepFiles(ctx context.Context, tx *handler.Tx, approval string, lent []file.File, inputs []string) error {
	for _, f := range lent {
		f.Borrowed = true
		if err := s.Files.Add(ctx, tx, &f); err != nil {
			return err
		}
	}
	for _, id := range inputs {
		if err := file.Hold(ctx, tx.DB, approval, id); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) insert(ctx context.Context, tx *handler.Tx, a Stored, call Call, fingerprint string) error {
	o := tx.Operation
	p := Payload{
		Args: call.Args, BodyID: call.BodyID, Method: tx.Caller.Method, Interface: tx.Origin.Interface, Patterns: tx.Origin.Patterns,
		Options: optionsOf(tx.Request),
	}
	shown, err := o.Input.Redact(call.Args.JSON())
	if err == nil && p.Options.AttachTo != "" {
		shown = append([]byte(`{"attach_to":`+string(schema.Marshal(p.Options.AttachTo))+`,`), shown[1:]...) // a tool has its input besides
	}
	if err == nil && o.Input.HasSecret(call.Args) {
		p.Args = nil
		p.Sealed, err = s.Key.Seal(sealPurpose, call.Args.JSON())
	}
	if err != nil {
		return err
	}
	return tx.DB.Exec(ctx, `INSERT INTO approvals (workspace_id, id, account_id, credential_id, operation, status, fingerprint,
			arguments, payload, preview, changes, admins_only, created_at, expires_at)
		VALUES (:workspace, ?, ?, ?, ?, 'pending', ?, ?, ?, ?, ?, ?, ?, ?)`,
		a.ID, a.AccountID, tx.Caller.CredentialID, o.ID, fingerprint,
		string(shown), db.JSON(&p), db.JSON(&a.Preview), db.JSON(&a.Changes), o.Runs() || !a.Preview.OnlyRecords, tx.Now, tx.Now.Add(approvalTTL))
}

// Payload returns what a pending approval's call takes, with its secrets.
func (s *Service) Payload(ctx context.Context, h db.Handle, id string) (p Payload, err error) {
	err = h.Row(ctx, `SELECT payload FROM approvals WHERE workspace_id = :workspace AND id = ?`, id).Scan(db.JSON(&p))
	if err != nil || p.Sealed == nil {
		return p, err
	}
	opened, err := s.Key.Open(sealPurpose, p.Sealed)
	if err != nil {
		return p, err
	}
	return p, json.Unmarshal(opened, &p.Args)
}

// LookUp gives a state to the changes that were recorded without one, such as a purge
// or a file's deletion, so that a person sees what would go. Call it between the
// transaction that was held and the one that requests the approval.
func (h *Held) LookUp(ctx context.Context, r *handler.Request) {
	h.preview.LookedUp = map[string]uint64{}
	for i, c := range h.changes {
		if c.Before != nil || c.After != nil {
			continue
		}
		if state := lookUp(ctx, r, h.preview.Guards[c.Type], c.ID); state != nil {
			h.changes[i].Before, h.preview.LookedUp[c.ID] = state, hash(string(state))
		}
	}
}

// lookUp returns a subject as the operator reads it, or nil if there is no such read.
func lookUp(ctx context.Context, r *handler.Request, guard, id string) json.RawMessage {
	reader := handler.Request{Caller: auth.System(op.Patterns{}), DB: r.DB, Catalog: r.Catalog, Now: r.Now, BaseURL: r.BaseURL}
	reader.Caller.Workspace = r.Caller.Workspace
	answer, _ := reader.Read(ctx, handler.GuardOperation(guard), schema.Args{"id": schema.Marshal(id)}.JSON()) // one that fails has no data
	return answer.Data
}
