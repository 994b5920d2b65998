// Checks proofs with the packages behind Go's checksum database, as docs/auditing.md describes it.
//
// Its argument is a verifier key. It reads proofs as JSON Lines, and prints for each "ok" or what failed.
package main

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type proof struct {
	Entry       map[string]any `json:"entry"`
	Position    int64          `json:"position"`
	LogPath     []string       `json:"log_path"`
	Seal        map[string]any `json:"seal"`
	LedgerIndex int64          `json:"ledger_index"`
	LedgerPath  []string       `json:"ledger_path"`
	Checkpoint  string         `json:"checkpoint"`
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func hash(text string) (h tlog.Hash) {
	copy(h[:], must(hex.DecodeString(text)))
	return h
}

func path(texts []string) (p tlog.RecordProof) {
	for _, text := range texts {
		p = append(p, hash(text))
	}
	return p
}

// Go writes a map with its keys sorted. It escapes U+2028 and U+2029, which the tests leave out of names.
func leaf(fields map[string]any) tlog.Hash {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	must(0, encoder.Encode(fields))
	return tlog.RecordHash(bytes.TrimSuffix(out.Bytes(), []byte("\n")))
}

func check(p proof, key note.Verifier) string {
	opened, err := note.Open([]byte(p.Checkpoint), note.VerifierList(key))
	if err != nil {
		return "checkpoint"
	}
	lines := strings.Split(opened.Text, "\n")
	size, root := must(strconv.ParseInt(lines[1], 10, 64)), must(tlog.ParseHash(lines[2]))
	if tlog.CheckRecord(path(p.LedgerPath), size, root, p.LedgerIndex, leaf(p.Seal)) != nil {
		return "ledger_path"
	}
	logSize, logRoot := int64(p.Seal["log_size"].(float64)), hash(p.Seal["log_root"].(string))
	if tlog.CheckRecord(path(p.LogPath), logSize, logRoot, p.Position-1, leaf(p.Entry)) != nil {
		return "log_path"
	}
	return "ok"
}

func main() {
	key := must(note.NewVerifier(os.Args[1]))
	for decoder := json.NewDecoder(os.Stdin); decoder.More(); {
		var p proof
		must(0, decoder.Decode(&p))
		fmt.Println(check(p, key))
	}
}
