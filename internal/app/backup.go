package app

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/store/backup"
	"github.com/bureauhq/bureau/internal/transport/cli"
)

func backupCommand(c *Config) cli.Command {
	var withKey, force bool
	return cli.Command{
		Use: "backup FILE", Summary: "Copy all records and files into one file, even while serving.",
		Example: "bureau backup /mnt/backups/bureau.zip --force",
		Flags: func(flags *pflag.FlagSet) {
			flags.BoolVar(&withKey, "with-key", false, "Include the instance key, and so the means to read webhooks' secrets and sign URLs.")
			flags.BoolVar(&force, "force", false, "Replace the file if it exists, once the new backup is complete.")
		},
		Run: func(ctx context.Context, s *cli.Session, args []string) error {
			if _, err := os.Lstat(args[0]); err == nil && !force {
				return fault.Exists(args[0], "%s exists already.", args[0]).WithRemediation("Give another name, or add --force to replace it.")
			}
			// A mistyped folder must not pass for a store that is empty.
			if !c.hasStore() {
				return fault.Newf(fault.BadRequest, "There is no database at %s.", c.databaseLocation()).
					WithRemediation("Give the server's --data-dir, --database and --blobs.")
			}
			return onStore(c, s, func(a *App) error { return a.backUp(ctx, s, args[0], withKey) })
		},
	}
}

func restoreCommand(c *Config) cli.Command {
	return cli.Command{
		Use: "restore FILE", Summary: "Load a backup into a new store, on either database.",
		Example: "bureau restore bureau.zip --database postgres://bureau@db/bureau --blobs s3://bureau",
		Run: func(ctx context.Context, s *cli.Session, args []string) error {
			archive, err := backup.Open(args[0])
			if err != nil {
				return err
			}
			defer archive.Close()
			return onStore(c, s, func(a *App) error { return a.restore(ctx, s, archive) })
		},
	}
}

// onStore runs a command that needs the whole store, and so cannot go through a server.
func onStore(c *Config, s *cli.Session, fn func(*App) error) (err error) {
	if s.Server() != "" {
		return fault.Newf(fault.BadRequest, "This command works on the store itself, not through a server.").
			WithRemediation("Leave out --server and BUREAU_SERVER, and give the store's --data-dir, --database and --blobs.")
	}
	a, err := New(*c)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	return fn(a)
}

// Store returns the database and the blobs, for backing up and restoring.
func (a *App) Store() backup.Store { return backup.Store{DB: a.DB, Blobs: a.Queue.Files.Blobs} }

func (a *App) backUp(ctx context.Context, s *cli.Session, path string, withKey bool) (err error) {
	// A backup before an upgrade must leave the database as the old server knows it.
	if err := a.DB.OpenAt(ctx, 0); err != nil {
		return err
	}
	options := backup.Options{Version: version()}
	if withKey {
		if err := a.checkKey(); err != nil {
			return err
		}
		if options.Key, err = a.Key.Text(); err != nil {
			return err
		}
	}
	var summary backup.Summary
	draft, err := writeDraft(path, func(w io.Writer) (err error) {
		summary, err = a.Store().Write(ctx, w, options)
		return err
	})
	defer os.Remove(draft)
	if err != nil {
		return err
	}
	if len(summary.Damaged) > 0 {
		path += ".damaged" // it must not replace a sound one
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	if n := len(summary.Damaged); n > 0 {
		return fault.Newf(fault.Failed, "The backup was written to %s, but the bytes of %d files are missing or altered in the store: %s.",
			path, n, strings.Join(summary.Damaged[:min(n, 10)], ", ")).
			WithRemediation("Check that --blobs is the server's; if it is, recover or delete the files listed in the backup's manifest.json.")
	}
	if !withKey {
		s.Notef("The instance key is not in the backup. Keep a copy of it elsewhere, or add --with-key.")
	}
	return printSummary(s, "Backed up", summary)
}

// writeDraft makes a private file beside path, and returns its name once it is on the disk.
func writeDraft(path string, fill func(io.Writer) error) (string, error) {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-")
	if err != nil {
		return "", err
	}
	buffered := bufio.NewWriterSize(draft, 1<<20)
	if err = fill(buffered); err == nil {
		err = errors.Join(buffered.Flush(), draft.Sync())
	}
	return draft.Name(), errors.Join(err, draft.Close())
}

func (a *App) restore(ctx context.Context, s *cli.Session, archive *backup.Archive) error {
	if err := a.Store().Restore(ctx, archive); err != nil {
		return err
	}
	if key := archive.Key(); key == "" {
		s.Notef("The backup has no instance key. Before serving, set BUREAU_SECRET_KEY or put the old key in %s.", a.config.path(keyFile))
	} else if err := a.Key.Adopt(key); err != nil {
		return fmt.Errorf("the data is restored, but the instance key is not: %w", err)
	} else if a.checkKey() != nil {
		s.Notef("This machine has another instance key, which was left alone. Before serving, replace it with the one in the backup's manifest.json.")
	}
	if n := len(archive.Summary().Damaged); n > 0 {
		s.Notef("%d files were damaged already when the backup was taken; its manifest.json lists them.", n)
	}
	return printSummary(s, "Restored", archive.Summary())
}

func printSummary(s *cli.Session, done string, summary backup.Summary) error {
	return s.Print(summary, func(w io.Writer) {
		fmt.Fprintf(w, "%s %s rows and %s files (%s), as of %s.\n", done, humanize.Comma(summary.Rows), humanize.Comma(int64(summary.Files)),
			humanize.IBytes(uint64(summary.Bytes)), summary.TakenAt.Format(time.RFC3339))
	})
}
