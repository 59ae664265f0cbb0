package build

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/helmlatch/helmlatch/internal/inventory"
)

// output is what one run of kustomize gave. Its resources have no Locate.
type output struct {
	resources []inventory.Object
	// err is kustomize's, and invalid is for a resource that Flux would refuse.
	err, invalid error
}

// runKey is all that a run depends on, but for the answers of its file system.
// The kustomizations are among those too, and are here to keep each list of runs short.
type runKey struct {
	dir            string
	fullSchema     bool
	kustomizations [sha256.Size]byte
}

// runs are those with one key. The lock makes a build wait for its twin.
type runs struct {
	sync.Mutex
	list []recording
}

// recording is a run with every call that it made to its file system.
type recording struct {
	output
	calls []call
}

// call is a ReadFile or a CleanedAbs, with its answer.
type call struct {
	name    string
	folder  bool
	answer  []byte
	failure string
}

// answered returns the call with the answer that f gives.
func (c call) answered(f filesys.FileSystem) (_ call, err error) {
	if c.folder {
		var dir filesys.ConfirmedDir
		dir, _, err = f.CleanedAbs(c.name)
		c.answer = []byte(dir)
	} else {
		c.answer, err = f.ReadFile(c.name)
	}
	c.failure = fmt.Sprint(err)
	return c, err
}

// recorder notes the calls to a planFS.
type recorder struct {
	filesys.FileSystem
	calls []call
}

func (r *recorder) record(c call) ([]byte, error) {
	c, err := c.answered(r.FileSystem)
	r.calls = append(r.calls, c)
	return c.answer, err
}

func (r *recorder) ReadFile(name string) ([]byte, error) { return r.record(call{name: name}) }

func (r *recorder) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	dir, err := r.record(call{name: name, folder: true})
	return filesys.ConfirmedDir(dir), "", err
}

// repeatsOn reports whether kustomize would take the same course on f: it
// learns nothing but through these calls, and each follows from the answers before it.
func (r recording) repeatsOn(f filesys.FileSystem) bool {
	return !slices.ContainsFunc(r.calls, func(then call) bool {
		now, _ := then.answered(f) // The failure is a part of the answer.
		return now.failure != then.failure || !bytes.Equal(now.answer, then.answer)
	})
}

// output runs kustomize, unless an earlier run read exactly what this one would.
func (p *plan) output(top *layer) output {
	texts := sha256.New()
	for _, l := range p.order {
		texts.Write(l.text)
	}
	key := runKey{top.dir.Path(), p.fullSchema, [sha256.Size]byte(texts.Sum(nil))}
	earlier := p.cache.runs.Get(&p.cache.room, key, 0, func() *runs { return &runs{} })
	earlier.Lock()
	defer earlier.Unlock()
	files := p.files(top)
	for _, r := range earlier.list {
		if r.repeatsOn(files) {
			return r.output
		}
	}
	watched := &recorder{FileSystem: files}
	built, err := p.run(top, watched)
	made := output{err: err}
	made.resources, made.invalid = convertAll(built)
	const callSize = 128
	size := callSize * len(watched.calls)
	for _, r := range made.resources {
		size += len(r.JSON) + len(r.Whole())
	}
	if p.cache.room.Take(size) {
		earlier.list = append(earlier.list, recording{made, watched.calls})
	}
	return made
}
