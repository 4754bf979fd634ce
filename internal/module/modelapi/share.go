package modelapi

import (
	"cmp"
	"context"
	"errors"

	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/tool/model"
)

// fetch downloads the model with a code. It does nothing for one that this version does not know.
func (m module) fetch(ctx context.Context, code string, progress func(int64)) error {
	if l, ok := model.Lookup(code); ok {
		return m.store().Download(ctx, cmp.Or(m.mirror, model.DefaultMirror), l, progress)
	}
	for _, s := range model.SpeechModels() {
		if s.Code == code {
			return m.store().DownloadSpeech(ctx, m.mirror, s, progress)
		}
	}
	return nil
}

// announce tells the other nodes that they should have a model, or no longer.
func announce(ctx context.Context, tx *db.Tx, code string, wanted bool) error {
	return tx.Global().Exec(ctx, `INSERT INTO models (code, wanted) VALUES (?, ?) ON CONFLICT (code) DO UPDATE SET wanted = excluded.wanted`, code, wanted)
}

// Share gives this node's folder the models that were downloaded on any node, and takes
// out those that were removed.
func Share(ctx context.Context, d *db.DB, folder, mirror string) error {
	m, wanted := module{folder, mirror}, map[string]bool{}
	err := d.Global().Each(ctx, func(row db.Scanner) error {
		var code string
		var is bool
		err := row.Scan(&code, &is)
		wanted[code] = is
		return err
	}, `SELECT code, wanted FROM models`)
	if err != nil || len(wanted) == 0 {
		return err
	}
	for code, here := range m.all() {
		if is, known := wanted[code]; is && here.Status == Available {
			err = errors.Join(err, m.fetch(ctx, code, func(int64) {}))
		} else if known && !is && here.Status == Downloaded {
			err = errors.Join(err, m.store().Remove(code))
		}
	}
	return err
}
