package cachedir

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io"
	"os"

	"github.com/cespare/xxhash/v2"
)

// Kind is a kind of result, and the folder that holds those.
type Kind string

// The kinds. The GitHub action saves only Builds unless it is asked to keep charts.
const (
	Builds     Kind = "builds"
	Renderings Kind = "renderings"
)

const (
	maxUnused    = 14 * day
	resultSuffix = ".sealed"
)

// Key is a digest of all that a result is made from.
type Key = [sha256.Size]byte

// Load fills result with what this very program saved under a key, and reports whether there was that.
func (d *Dir) Load(kind Kind, key Key, result any) bool {
	name, seal := d.entry(kind, key)
	if seal == nil {
		return false
	}
	sealed := d.Read(name)
	text, err := seal.Open(sealed[:0], nil, sealed, nil)
	return err == nil && gob.NewDecoder(bytes.NewReader(text)).Decode(result) == nil
}

// Save keeps a result, encrypted with its key. So damage shows, and only someone who has all that it was made from can read it.
func (d *Dir) Save(kind Kind, key Key, result any) {
	var text bytes.Buffer
	if name, seal := d.entry(kind, key); seal != nil && gob.NewEncoder(&text).Encode(result) == nil {
		d.Write(name, seal.Seal(nil, nil, text.Bytes(), nil))
	}
}

// entry returns a result's file and its cipher, which is nil if it cannot be kept. The name does not give away the cipher's key.
func (d *Dir) entry(kind Kind, key Key) (name string, seal cipher.AEAD) {
	if d == nil {
		return "", nil
	}
	program, err := d.program()
	if err != nil {
		return "", nil
	}
	secret := sha256.Sum256(fmt.Appendf(nil, "%s %x %x", kind, program, key))
	block, _ := aes.NewCipher(secret[:])          // The size is valid.
	seal, _ = cipher.NewGCMWithRandomNonce(block) // The block is AES.
	return fmt.Sprintf("%s/%x%s", kind, sha256.Sum256(secret[:]), resultSuffix), seal
}

// programSum tells this build of the program from any other, whatever its version says.
func programSum() ([]byte, error) {
	name, err := os.Executable()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	sum := xxhash.New() // SHA-256 would take as long as a small check.
	_, err = io.Copy(sum, file)
	return sum.Sum(nil), err
}
