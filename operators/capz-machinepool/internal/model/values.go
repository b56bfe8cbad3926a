package model

import (
	"encoding/base64"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"
	"k8s.io/apimachinery/pkg/api/resource"
)

// DecodeSSHKey returns the line of authorized_keys that a spec holds in base64, or "" for "".
// Its error never repeats the text, which may be a private key.
func DecodeSSHKey(encoded string) (string, error) {
	if encoded == "" {
		return "", nil
	}
	line, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(encoded), ""))
	if err == nil {
		_, _, _, _, err = ssh.ParseAuthorizedKey(line)
	}
	if err != nil {
		return "", errors.New("must be an OpenSSH public key in base64, as from: base64 < id_rsa.pub")
	}
	return strings.TrimSpace(string(line)), nil
}

// Price returns the float that is nearest to a quantity, which is the one that Azure gives back.
func Price(quantity resource.Quantity) float64 {
	// A decimal always parses; one that is too large becomes infinite, and is refused when it is sent.
	price, _ := strconv.ParseFloat(quantity.AsDec().String(), 64)
	return price
}
