package client

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
)

// webhookTolerance is how far a delivery's time may be from this machine's.
const webhookTolerance = 5 * time.Minute

// VerifyWebhook checks that a delivery's body, exactly as it arrived, was signed with a
// webhook's secret in the last five minutes. If not, it returns [fault.Unauthorized].
func VerifyWebhook(secret string, header http.Header, body []byte) error {
	key, keyErr := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	timestamp := header.Get("Webhook-Timestamp")
	seconds, timeErr := strconv.ParseInt(timestamp, 10, 64)
	if keyErr == nil && len(key) > 0 && timeErr == nil && time.Since(time.Unix(seconds, 0)).Abs() <= webhookTolerance {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(header.Get("Webhook-Id") + "." + timestamp + "."))
		mac.Write(body)
		want := []byte("v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)))
		for signature := range strings.FieldsSeq(header.Get("Webhook-Signature")) {
			if hmac.Equal([]byte(signature), want) {
				return nil
			}
		}
	}
	return fault.Newf(fault.Unauthorized, "The delivery was not signed with this secret in the last five minutes.").
		WithRemediation("Pass the body exactly as it arrived, and check the secret and this machine's clock.")
}
