package transfer_test

import (
	"testing"

	"github.com/bureauhq/bureau/internal/store/db"
)

// Databases hold these digests. If one changed, a file imported before the
// change would add its rows again.
func TestStoredDigests(t *testing.T) {
	o := newOffice(t)
	o.load("contacts", "a.csv", "id,Name,Company,Tags\ncon_01jf3m8x5e9v7q2r4t6y8b0c1d,Ana,,\n,Bø & Co,ACME  Ltd,a; b\n", nil)
	digests, err := db.All(t.Context(), o.Server.DB.Global(), db.Column[string], `SELECT digest FROM imported_rows ORDER BY digest`)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, digests, []string{
		"NAMJIINllh4hyy5HoQ2qfhue", // Ana's id
		"Pa5wjnM5Fk4Zt4Z75q9yvJKd", // the last row's values
		"oEnAlDEaoHf5HQkRE9InQuNc", // the company's name
	})
}
