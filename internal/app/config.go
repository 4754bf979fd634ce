package app

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/dispatch"
	"github.com/bureauhq/bureau/internal/job"
	"github.com/bureauhq/bureau/internal/store/db"
)

// Config is every setting. [Defaults] returns the one that needs no flags.
type Config struct {
	// DataDir holds whatever Database and Blobs do not put elsewhere.
	DataDir, Database, Blobs string
	DatabaseLimits           db.Limits
	// SecretKey is the instance key. If it is empty, the one in DataDir is used.
	SecretKey string

	Listen, PublicURL string
	RateLimit         int
	MaxUpload         int64
	Workers           int
	Jobs              job.Limits
	TrustedProxies    string
	ModelMirror       string
	WebhookAllow      string
	AllowOrigins      string
	TLSCert, TLSKey   string
	SMTP, MailFrom    string
	// RootCAs, if not nil, replaces the system's for the URLs that callers choose.
	RootCAs *x509.CertPool

	MaxRequests               int
	ClientTimeout, RequestTTL time.Duration
	ChangeTTL                 time.Duration
	MetricsListen             string
	// ReplaceKey lets a server start on a database that was used with another key.
	ReplaceKey bool

	Logger *slog.Logger
}

const defaultListen = "127.0.0.1:8484"

// Defaults returns the settings of a program that was given no flags.
func Defaults() Config {
	return Config{
		DataDir: defaultDataDir(), SecretKey: os.Getenv("BUREAU_SECRET_KEY"), ModelMirror: os.Getenv("BUREAU_MODEL_MIRROR"),
		SMTP: os.Getenv("BUREAU_SMTP"), MailFrom: os.Getenv("BUREAU_MAIL_FROM"),
		Listen: defaultListen, RateLimit: 6000, MaxUpload: 5 << 30, Workers: job.DefaultWorkers(),
		Jobs:        job.Limits{Timeout: job.DefaultTimeout, OutputTTL: job.DefaultOutputTTL, Backlog: job.DefaultBacklog, Lease: job.DefaultLease},
		MaxRequests: dispatch.DefaultMaxRequests, ClientTimeout: 30 * time.Second, RequestTTL: audit.DefaultRequestTTL,
		ChangeTTL:      audit.DefaultChangeTTL,
		DatabaseLimits: db.Limits{Writers: db.DefaultWriters, Timeout: db.DefaultTimeout},
		Logger:         slog.New(slog.DiscardHandler),
	}
}

// defaultDataDir is the user's folder for programs' data.
func defaultDataDir() string {
	base, _ := os.UserConfigDir() // without a home, the working folder serves
	if runtime.GOOS != "darwin" && runtime.GOOS != "windows" {
		home, _ := os.UserHomeDir()
		base = cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share"))
	}
	return filepath.Join(base, "bureau")
}

func (c *Config) path(name string) string { return filepath.Join(c.DataDir, name) }

func (c *Config) databaseLocation() string { return cmp.Or(c.Database, c.path("bureau.db")) }

func (c *Config) blobsLocation() string { return cmp.Or(c.Blobs, c.path("blobs")) }

func (c *Config) baseURL() string { return cmp.Or(c.PublicURL, "http://"+defaultListen) }

// storeFlags declares the global flags that say where the store is.
func (c *Config) storeFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.DataDir, "data-dir", c.DataDir, "The `FOLDER` for the database, files, models and the instance key.")
	flags.StringVar(&c.Database, "database", "", "A postgres:// `URL`, or the path of a SQLite file. By default bureau.db in the data folder.")
	flags.StringVar(&c.Blobs, "blobs", "", "Where files are kept: an s3:// `URL` or a folder. By default blobs in the data folder.")
}

// serveFlags declares the flags of the server.
func (c *Config) serveFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.Listen, "listen", c.Listen, "The `ADDRESS` to listen on.")
	flags.StringVar(&c.PublicURL, "public-url", "", "The `URL` at which clients reach the server. By default that of --listen.")
	flags.StringVar(&c.TLSCert, "tls-cert", "", "A PEM `FILE` with the certificate chain, to serve https. It is read again when it changes.")
	flags.StringVar(&c.TLSKey, "tls-key", "", "The PEM `FILE` with the private key of --tls-cert.")
	flags.StringVar(&c.AllowOrigins, "allow-origins", "", "The `ORIGINS` whose pages may call /v1 and /mcp with a token, such as https://app.example.com.")
	flags.StringVar(&c.TrustedProxies, "trusted-proxies", "", "The `NETWORKS` of proxies whose X-Forwarded-For is believed, such as 127.0.0.1,10.0.0.0/8.")
	flags.IntVar(&c.RateLimit, "rate-limit", c.RateLimit, "Requests a minute for each workspace; 0 for no limit.")
	flags.Var((*size)(&c.MaxUpload), "max-upload", "The `SIZE` of the largest upload.")
	flags.IntVar(&c.Workers, "workers", c.Workers, "How many jobs run at once; 0 makes a node that only answers requests.")
	flags.DurationVar(&c.Jobs.Timeout, "job-timeout", c.Jobs.Timeout, "The time limit of a job.")
	flags.IntVar(&c.Jobs.Backlog, "job-backlog", c.Jobs.Backlog, "The most unfinished jobs that a workspace may have.")
	flags.DurationVar(&c.Jobs.Lease, "job-lease", c.Jobs.Lease, "How long a node may be silent before its jobs go to another.")
	flags.IntVar(&c.MaxRequests, "max-requests", c.MaxRequests, "The most calls in progress on this node; one workspace's tokens get half at most.")
	flags.DurationVar(&c.DatabaseLimits.Timeout, "query-timeout", c.DatabaseLimits.Timeout, "The time limit of a database query, apart from those of jobs and exports.")
	flags.IntVar(&c.DatabaseLimits.Readers, "db-readers", 0, "How many database connections serve reads. By default 8, or on SQLite four for each core if that is more.")
	flags.IntVar(&c.DatabaseLimits.Writers, "db-writers", c.DatabaseLimits.Writers, "How many connections write to PostgreSQL.")
	flags.DurationVar(&c.ClientTimeout, "client-timeout", c.ClientTimeout, "How long a client may stall while it sends or reads.")
	flags.StringVar(&c.MetricsListen, "metrics-listen", "", "A private `ADDRESS` on which to serve Prometheus metrics.")
	flags.BoolVar(&c.ReplaceKey, "replace-key", false, "Make this node's instance key the database's, when the old one is lost.")
	flags.DurationVar(&c.RequestTTL, "request-ttl", c.RequestTTL, "How long a stored request can be traced.")
	flags.DurationVar(&c.ChangeTTL, "change-ttl", c.ChangeTTL, "How long a change stays in the feed.")
	flags.DurationVar(&c.Jobs.OutputTTL, "output-ttl", c.Jobs.OutputTTL, "How long a job's outputs last, unless they are attached or kept.")
	flags.StringVar(&c.ModelMirror, "model-mirror", c.ModelMirror, "The `URL` of a folder that serves the models. By default they come from their makers.")
	flags.StringVar(&c.SMTP, "smtp", c.SMTP, "The `URL` of the server that mail is sent through, such as smtp://user:password@host:587.")
	flags.Lookup("smtp").DefValue = "" // help would show its password
	flags.StringVar(&c.MailFrom, "mail-from", c.MailFrom, "The `ADDRESS` that mail comes from, in workspaces that set no sender.")
	flags.StringVar(&c.WebhookAllow, "webhook-allow", "", "Private `NETWORKS` that webhooks and OAuth clients' metadata URLs may lead to, such as 10.0.0.0/8.")
}

// check refuses settings that cannot be meant.
func (c *Config) check() error {
	for flag, ok := range map[string]bool{
		"--rate-limit must not be negative":    c.RateLimit >= 0,
		"--workers must not be negative":       c.Workers >= 0,
		"--max-upload must be above 0":         c.MaxUpload > 0,
		"--job-backlog must be above 0":        c.Jobs.Backlog > 0,
		"--job-timeout must be above 0":        c.Jobs.Timeout >= time.Millisecond,
		"--job-lease must be at least 1s":      c.Jobs.Lease >= time.Second,
		"--max-requests must be at least 2":    c.MaxRequests >= 2,
		"--client-timeout must be at least 1s": c.ClientTimeout >= time.Second,
		"--query-timeout must be above 0":      c.DatabaseLimits.Timeout > 0,
		"--db-readers must be at least 4":      c.DatabaseLimits.Readers == 0 || c.DatabaseLimits.Readers >= db.MinReaders,
		"--db-writers must be above 0":         c.DatabaseLimits.Writers > 0,
		"--request-ttl must be above 0":        c.RequestTTL > 0,
		"--change-ttl must be above 0":         c.ChangeTTL > 0,
		"--output-ttl must be above 0":         c.Jobs.OutputTTL >= time.Millisecond,
	} {
		if !ok {
			return misconfigured("%s", flag)
		}
	}
	return nil
}

// A size is a flag's number of bytes, such as 2GB or 512MiB.
type size int64

func (s *size) Type() string { return "size" }

func (s *size) String() string { return humanize.IBytes(uint64(*s)) }

func (s *size) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if *s = size(n); err != nil {
		return fmt.Errorf("'%s' is not a size such as 500MB", text)
	}
	return nil
}
