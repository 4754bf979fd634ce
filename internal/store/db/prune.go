package db

import "context"

// pruneBatch is how many rows one transaction of [DB.Prune] deletes.
const pruneBatch = 500

// Prune deletes a table's rows that meet a condition, in any workspace, a few at
// a time so that other writers never wait long. Key lists the columns of the
// table's primary key. An index should serve the condition.
func (d *DB) Prune(ctx context.Context, table, key, condition string, args ...any) error {
	query := `DELETE FROM ` + table + ` WHERE (` + key + `) IN (SELECT ` + key + ` FROM ` + table + ` WHERE ` + condition + ` LIMIT ?)`
	args = append(args, pruneBatch)
	for pruned := int64(pruneBatch); pruned == pruneBatch; {
		err := d.Write(ctx, "", func(tx *Tx) (err error) {
			pruned, err = tx.Global().Affect(ctx, query, args...)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
