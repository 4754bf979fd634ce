// Package app is Bureau put together: the settings, the list of modules, and
// the commands that run it. No other package knows which modules there are.
package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bureauhq/bureau/internal/module/automation"
	"github.com/bureauhq/bureau/internal/module/content"
	"github.com/bureauhq/bureau/internal/module/mail"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/dispatch"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/job"
	"github.com/bureauhq/bureau/internal/lib/network"
	"github.com/bureauhq/bureau/internal/module/admin"
	"github.com/bureauhq/bureau/internal/module/approvalapi"
	"github.com/bureauhq/bureau/internal/module/auditapi"
	"github.com/bureauhq/bureau/internal/module/catalogapi"
	"github.com/bureauhq/bureau/internal/module/changeapi"
	"github.com/bureauhq/bureau/internal/module/fileapi"
	"github.com/bureauhq/bureau/internal/module/jobapi"
	"github.com/bureauhq/bureau/internal/module/modelapi"
	"github.com/bureauhq/bureau/internal/module/oauth"
	"github.com/bureauhq/bureau/internal/module/support"
	"github.com/bureauhq/bureau/internal/module/toolapi"
	"github.com/bureauhq/bureau/internal/module/webhooks"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/sandbox"
	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/backup"
	"github.com/bureauhq/bureau/internal/store/blob"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/supervise"
	"github.com/bureauhq/bureau/internal/tool/own"
	"github.com/bureauhq/bureau/internal/tool/text"
)

// An App is every part of Bureau, joined to one store.
type App struct {
	// Pipeline is the store's [op.Invoker], and holds the services behind it.
	*dispatch.Pipeline
	config      Config
	reader      *fileapi.Reader
	automations *automation.Module
}

// New joins the parts, with any further operations beside Bureau's own. It
// touches neither the disk nor the network, so a command that needs no store
// makes none.
func New(c Config, more ...*op.Operation) (*App, error) {
	blobs, err := blob.New(c.blobsLocation())
	if err != nil {
		return nil, misconfigured("--blobs cannot be used: %v", err)
	}
	allowed, err := network.Parse(c.WebhookAllow)
	if err != nil {
		return nil, misconfigured("--webhook-allow cannot be used: %v", err)
	}
	smtp, err := mail.ParseServer(c.SMTP, c.RootCAs)
	if err != nil {
		return nil, misconfigured("--smtp cannot be used: %v", err)
	}
	var (
		database   = db.NewWith(c.databaseLocation(), c.DatabaseLimits)
		guard      = network.Guard{Allow: allowed, RootCAs: c.RootCAs}
		key        = newKey(c, database)
		callers    = &auth.Service{DB: database, Key: key}
		records    = newRecords()
		kinds      = record.NewStore(records)
		ownTools   = own.Folder(c.path("tools"))
		transfers  = profiles()
		stored     = &file.Store{DB: database, Blobs: backup.Guard(blobs, database), MaxUpload: c.MaxUpload, Folder: c.blobsLocation()}
		background = queue.New(database, c.Logger)
		hooks      = webhooks.New(webhooks.Config{
			DB: database, Background: background, Key: key, Logger: c.Logger, Guard: guard,
		})
		log       = audit.New(database, c.Logger, hooks.Listen)
		approvals = &supervise.Service{DB: database, Audit: log, Key: key, Files: stored}
		jobs      = job.NewQueue(job.Config{
			Approvals: approvals,
			Limits:    c.Jobs, DB: database, Background: background, Catalogs: kinds, Audit: log, Auth: callers, Key: key, Files: stored, Logger: c.Logger,
			Sandbox: sandbox.Sandbox{Scratch: c.path("scratch"), Models: c.path("models"), Spares: sandbox.NewSpares()},
		})
		reader      = fileapi.NewReader(jobs.Sandbox, text.ReadTool(), jobs.Timeout)
		post        = mail.New(mail.Config{Server: smtp, From: c.MailFrom, DB: database, Background: background, Audit: log, Files: stored})
		automations = automation.New(automation.Config{
			DB: database, Background: background, Audit: log, Auth: callers, Catalogs: kinds, Logger: c.Logger, BaseURL: c.baseURL(),
		})
		publisher = content.New(content.Config{DB: database, Background: background, Audit: log, Auth: callers, Catalogs: kinds, Files: stored})
	)
	log.Gate, log.Catalogs = supervise.Gate, kinds
	kinds.Config = record.Config{
		DB: database, Write: log.Write, Files: stored, Compactor: search.NewCompactor(database, background), Erasers: erasers(),
		Publishing: publisher.Trait(), Operations: func(k *record.Kind) []*op.Operation { return append(transfers.For(k), publisher.For(k)...) },
	}
	background.Every(5*time.Second, "records.finish_rewrites", kinds.FinishRewrites)
	background.Every(24*time.Hour, "tickets.index_messages", func(ctx context.Context) error { return support.IndexMessages(ctx, database) })
	background.Every(time.Minute, "approvals.expire", func(ctx context.Context) error { return approvals.Expire(ctx, time.Now()) })
	background.Every(time.Hour, "automations.prune", automations.Prune)
	operations := slices.Concat(
		recordOperations(records, stored),
		transfers.Operations(records, callers),
		fileapi.Operations(stored, callers, reader),
		jobapi.Operations(jobs),
		approvalapi.Operations(jobs),
		Tools(),
		toolapi.Operations(),
		toolapi.OwnOperations(ownTools),
		modelapi.Operations(c.path("models"), c.ModelMirror),
		catalogapi.Operations(),
		auditapi.Operations(),
		changeapi.Feed{Log: log, Auth: callers, Catalogs: kinds, Draining: jobs.Draining}.Operations(),
		hooks.Operations(),
		post.Operations(),
		automations.Operations(),
		publisher.Operations(),
		admin.Operations(callers),
		oauth.Operations(callers, log, guard, c.Logger),
		more,
	)
	added, unusable := ownTools.Tools(func(category string) bool {
		return slices.ContainsFunc(operations, func(o *op.Operation) bool { return o.Group() == category })
	})
	if unusable != nil {
		c.Logger.Warn("some tools of your own are left out", "error", unusable)
	}
	catalog, err := op.NewCatalog(append(operations, added...)...)
	if err != nil {
		return nil, err
	}
	pipeline := dispatch.New(dispatch.Config{
		Catalog: kinds.Serve(catalog), Catalogs: kinds, DB: database, Auth: callers, Audit: log, Key: key, Queue: jobs, BaseURL: c.baseURL(), RateLimit: c.RateLimit,
		MaxRequests: c.MaxRequests, Approvals: approvals,
	})
	automations.Invoker, publisher.Invoker = pipeline, pipeline
	return &App{config: c, reader: reader, automations: automations, Pipeline: pipeline}, nil
}

// Close releases the store.
func (a *App) Close() error {
	a.Pipeline.Close()
	a.reader.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	return errors.Join(a.Audit.Flush(ctx), a.DB.Close())
}

// misconfigured returns the error for a setting that cannot be used.
func misconfigured(format string, args ...any) error {
	return fault.Newf(fault.BadRequest, format+".", args...).WithRemediation("Mend the flag or its variable; see 'bureau serve --help'.")
}
