package setup

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/executor/startup"
)

func TestVolumesGetTheKubeletsModes(t *testing.T) {
	empty, used, secret := t.TempDir(), t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(used, "file"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(used, 0o750); err != nil {
		t.Fatal(err)
	}
	_, err := Run(startup.Setup{FSGroup: os.Getgid(), Volumes: []startup.Volume{
		{Path: empty, Open: true, Managed: true, SubPaths: []string{"a/b"}},
		{Path: used, Open: true, SubPaths: []string{"file"}},
		{Path: secret, Managed: true, Files: []startup.File{{Path: "deep/key", Mode: 0o400}}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	const shared = fs.ModeDir | fs.ModeSetgid | fs.ModePerm
	for path, want := range map[string]fs.FileMode{
		empty: shared, empty + "/a/b": shared, used: fs.ModeDir | 0o750, used + "/file": 0o600, secret + "/deep/key": 0o440,
	} {
		if info, err := os.Stat(path); err != nil || info.Mode() != want {
			t.Errorf("%s: got %v, %v; want %v", path, info, err, want)
		}
	}
}

func TestASubPathMayFollowALinkOnlyWithinItsVolume(t *testing.T) {
	outside := t.TempDir()
	for target, allowed := range map[string]bool{".": true, outside: false, "../" + filepath.Base(outside): false} {
		for _, subPath := range []string{"link", "link/below"} {
			volume := t.TempDir()
			if err := os.Symlink(target, filepath.Join(volume, "link")); err != nil {
				t.Fatal(err)
			}
			_, err := Run(startup.Setup{Volumes: []startup.Volume{{Name: "v", Path: volume, SubPaths: []string{subPath}}}})
			if allowed != (err == nil) || err != nil && !strings.HasPrefix(err.Error(), `volume "v": subPath "link`) {
				t.Errorf("%s, with a link to %s: got %v", subPath, target, err)
			}
		}
	}
	if entries, err := os.ReadDir(outside); len(entries) > 0 || err != nil {
		t.Errorf("outside the volume there is now %v, %v", entries, err)
	}
}
