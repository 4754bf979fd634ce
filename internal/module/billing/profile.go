package billing

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // a format of logos
	_ "image/png"  // another
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/country"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/setting"
)

// A Party is a seller or a buyer, as an invoice names it.
type Party struct {
	Name       string `json:"name" is:"required,max=500" doc:"The legal name."`
	Address    string `json:"address" is:"required,format=text,max=1000" doc:"The street and number."`
	City       string `json:"city" is:"required,max=200" doc:"The city."`
	PostalCode string `json:"postal_code" is:"max=50" doc:"The postal code."`
	Country    string `json:"country" is:"required,max=200" doc:"Its two-letter code, such as DE, or its name."`
	TaxID      string `json:"tax_id" is:"max=100" doc:"The VAT or tax number."`
	Email      string `json:"email,omitempty" is:"format=email,max=320" doc:"An address for questions."`
}

// A Profile is who a workspace's invoices come from.
type Profile struct {
	Party
	IBAN         string `json:"iban,omitempty" is:"max=50" doc:"The account to pay into."`
	BIC          string `json:"bic,omitempty" is:"max=20" doc:"Its bank's code."`
	BankDetails  string `json:"bank_details,omitempty" is:"format=text,max=1000" doc:"Any other way to pay, as it is to be printed."`
	PaymentDays  int    `json:"payment_days" is:"min=0,max=365,default=30" doc:"How long after it is issued an invoice is due, unless it says."`
	NumberFormat string `json:"number_format" is:"max=40,default={n:4}" doc:"What {n} is put into: INV-{year}-{n:4} gives INV-2027-0001. The count never starts again."`
	Logo         string `json:"logo,omitempty" is:"max=100,ref=files" doc:"The id of a PNG or JPEG of at most 1 MB. Bureau keeps a copy."`
}

const (
	profileSetting = setting.Of[*Profile]("billing.profile")
	// countSetting is the last number that was given.
	countSetting = setting.Of[int64]("billing.count")
	maxLogoBytes = 1_000_000
	// maxLogoPixels bounds the memory that drawing it takes.
	maxLogoPixels = 4_000_000
)

// logoSetting holds the bytes of a file that has been a logo, for as long as any invoice may show it.
func logoSetting(fileID string) setting.Of[[]byte] {
	return setting.Of[[]byte]("billing.logo/" + fileID)
}

func profileOp() *op.Operation {
	return handler.Query(op.Spec{
		ID: "billing.profile", Route: "GET /v1/billing/profile", Scope: op.Billing.Read(), Summary: "Show who this workspace's invoices come from.", Example: `{}`,
	}, func(ctx context.Context, r *handler.Request, _ struct{}) (Profile, error) {
		p, err := profileSetting.Load(ctx, r.DB)
		return *cmp.Or(p, new(Profile)), err
	})
}

var counter = regexp.MustCompile(`\{n(?::([1-9]))?\}`)

// format returns the text of an invoice's number.
func (p Profile) format(n int64, day time.Time) string {
	return counter.ReplaceAllStringFunc(strings.ReplaceAll(p.NumberFormat, "{year}", day.Format("2006")), func(token string) string {
		width, _ := strconv.Atoi(counter.FindStringSubmatch(token)[1]) // none is 0
		return fmt.Sprintf("%0*d", width, n)
	})
}

func setProfileOp(files *file.Store) *op.Operation {
	type input struct {
		Profile
		NextNumber int64 `json:"next_number" is:"min=1,max=999999999" doc:"Where to go on from another program's numbers. It can be set only before the first invoice."`
	}
	type ready struct {
		input
		logo []byte
	}
	return handler.Staged(op.Spec{
		ID: "billing.set_profile", Route: "PUT /v1/billing/profile", Scope: op.Billing.Write(), Destructive: true,
		Summary:     "Set who this workspace's invoices come from, and how they are numbered.",
		Description: "It replaces the whole profile. Invoices that have been issued keep theirs.",
		Example:     `{"name": "Example GmbH", "address": "Hauptstraße 1", "city": "Berlin", "postal_code": "10115", "country": "DE", "tax_id": "DE123456789"}`,
		Errors:      []fault.Code{fault.Conflict},
	}, func(ctx context.Context, r *handler.Request, in input) (ready, error) {
		var problems []fault.FieldError
		if in.Country = country.Code(in.Country); in.Country == "" {
			problems = append(problems, fault.Field("country", "must be a two-letter code, such as DE or US"))
		}
		if len(counter.FindAllString(in.NumberFormat, -1)) != 1 || strings.ContainsAny(in.format(1, r.Now), "{}") {
			problems = append(problems, fault.Field("number_format", "must hold {n} once, or {n:4} for four digits, and may hold {year}"))
		}
		logo, err := readLogo(ctx, r, files, in.Logo)
		if problems != nil {
			err = fault.InvalidFields(problems...)
		}
		return ready{in, logo}, err
	}, func(ctx context.Context, tx *handler.Tx, in ready) (Profile, error) {
		before, err := profileSetting.Lock(ctx, tx.DB)
		if err == nil && in.logo != nil {
			err = logoSetting(in.Logo).Store(ctx, tx.DB, in.logo)
		}
		if err == nil && in.NextNumber != 0 {
			err = startFrom(ctx, tx, in.NextNumber)
		}
		if err != nil {
			return in.Profile, err
		}
		tx.Record(handler.Change{Type: "profile.updated", Guard: "billing.profile", Before: handler.StateOf(before), After: schema.Marshal(in.Profile)})
		return in.Profile, profileSetting.Store(ctx, tx.DB, &in.Profile)
	})
}

func startFrom(ctx context.Context, tx *handler.Tx, next int64) error {
	var numbered int
	last, err := countSetting.Lock(ctx, tx.DB)
	if err = cmp.Or(err, tx.DB.Row(ctx, `SELECT count(*) FROM invoices WHERE workspace_id = :workspace AND status <> 'draft'`).Scan(&numbered)); err != nil {
		return err
	} else if numbered > 0 && next != last+1 {
		return fault.Newf(fault.Conflict, "Invoices have been issued, so the next number is %d; another would leave a gap or a repeat.", last+1).WithRemediation("Leave out next_number.")
	}
	return countSetting.Store(ctx, tx.DB, next-1)
}

// readLogo returns the bytes of a logo that is not kept yet, or nil.
func readLogo(ctx context.Context, r *handler.Request, files *file.Store, id string) ([]byte, error) {
	if kept, err := logoSetting(id).Load(ctx, r.DB); id == "" || kept != nil || err != nil {
		return nil, err
	}
	unfit := fault.InvalidFields(fault.Field("logo", "must be the id of a PNG or JPEG that you may read, of at most 1 MB and 4 million pixels"))
	f, err := files.Get(ctx, r, r.DB, id)
	if errors.Is(err, fault.NotFound) || f.Size > maxLogoBytes || err == nil && f.MIME != "image/png" && f.MIME != "image/jpeg" {
		return nil, unfit
	} else if err != nil {
		return nil, err
	}
	content, err := files.Open(ctx, f)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	if err != nil {
		return nil, err
	}
	if size, _, err := image.DecodeConfig(bytes.NewReader(data)); err != nil || size.Width*size.Height > maxLogoPixels {
		return nil, unfit
	} else if _, _, err := image.Decode(bytes.NewReader(data)); err != nil {
		return nil, unfit
	}
	return data, nil
}
