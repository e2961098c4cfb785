package main

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// defaultBases are for Windows Server 2019, 2022 and 2025.
const defaultBases = "mcr.microsoft.com/windows/nanoserver:ltsc2019," +
	"mcr.microsoft.com/windows/nanoserver:ltsc2022," +
	"mcr.microsoft.com/windows/nanoserver:ltsc2025"

var windows = v1.Platform{OS: "windows", Architecture: "amd64"}

// base is the system files of one Windows build, without which no container starts.
type base struct {
	reference string
	layers    []v1.Layer
	config    *v1.ConfigFile
	build     int
}

// pullBases returns the newest first, since a node that can run several builds may take the first that fits.
func pullBases(ctx context.Context, list string) ([]base, error) {
	var bases []base
	for reference := range strings.SplitSeq(list, ",") {
		b, err := pullBase(ctx, strings.TrimSpace(reference))
		if err != nil {
			return nil, fmt.Errorf("the Windows base %q: %w", reference, err)
		}
		if i := slices.IndexFunc(bases, func(other base) bool { return other.build == b.build }); i >= 0 {
			return nil, fmt.Errorf("the Windows bases %q and %q are both of build %d", bases[i].reference, b.reference, b.build)
		}
		bases = append(bases, b)
	}
	slices.SortFunc(bases, func(a, b base) int { return cmp.Compare(b.build, a.build) })
	return bases, nil
}

func pullBase(ctx context.Context, reference string) (base, error) {
	parsed, err := name.ParseReference(reference)
	if err != nil {
		return base{}, err
	}
	image, err := remote.Image(parsed, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain), remote.WithPlatform(windows))
	if err != nil {
		return base{}, fmt.Errorf("%w (to build without Windows, leave it out of the platforms)", err)
	}
	config, configErr := image.ConfigFile()
	layers, layersErr := image.Layers()
	if err := cmp.Or(configErr, layersErr); err != nil {
		return base{}, err
	}
	if config.OS != windows.OS || config.Architecture != windows.Architecture {
		return base{}, fmt.Errorf("it is for %s/%s, not %s", config.OS, config.Architecture, windows)
	}
	var major, minor, build int
	if _, err := fmt.Sscanf(config.OSVersion, "%d.%d.%d", &major, &minor, &build); err != nil {
		return base{}, fmt.Errorf("its os.version is %q, but nodes choose by one such as 10.0.20348.1", config.OSVersion)
	}
	return base{reference, layers, config, build}, nil
}

// assemble puts programs at C:\ on the base.
func (b base) assemble(programs ...entry) (v1.Image, error) {
	// A Windows layer has the file system under Files, and changes to the registry under Hives.
	entries := []entry{{path: "Files/", mode: 0o555}}
	for _, program := range programs {
		entries = append(entries, entry{path: "Files/" + program.path + ".exe", mode: 0o555, data: program.data})
	}
	top, err := newLayer(windowsAttributes, append(entries, entry{path: "Hives/", mode: 0o555})...)
	if err != nil {
		return nil, err
	}
	image, err := newImage(*b.config.Platform(), v1.Config{
		Entrypoint: []string{`C:\` + programs[0].path + ".exe"}, User: "ContainerUser", Env: b.config.Config.Env,
	})
	if err != nil {
		return nil, err
	}
	var layers []v1.Layer
	for _, layer := range b.layers {
		layers = append(layers, ociLayer{layer})
	}
	return mutate.AppendLayers(image, append(layers, top)...)
}

// ociLayer is a base's layer under OCI's media type. Its bytes stay the same, so a node that has
// the base pulls nothing of it, and one with no route to Microsoft finds it beside ours.
type ociLayer struct{ v1.Layer }

func (l ociLayer) MediaType() (types.MediaType, error) {
	mediaType, err := l.Layer.MediaType()
	if mediaType == types.DockerLayer || mediaType == types.DockerForeignLayer || mediaType == types.OCIRestrictedLayer {
		return types.OCILayer, err
	}
	return mediaType, err
}

// windowsAttributes adds the PAX records that the OCI image spec defines for Windows.
func windowsAttributes(header *tar.Header) {
	const directory, archive = 0x10, 0x20 // FILE_ATTRIBUTE_*
	header.Format = tar.FormatPAX
	if header.Typeflag == tar.TypeDir {
		// These two directories are the base's, and keep its security descriptors.
		header.Name = strings.TrimSuffix(header.Name, "/")
		header.PAXRecords = map[string]string{"MSWINDOWS.fileattr": strconv.Itoa(directory)}
		return
	}
	header.PAXRecords = map[string]string{
		"MSWINDOWS.fileattr": strconv.Itoa(archive),
		"MSWINDOWS.rawsd":    base64.StdEncoding.EncodeToString(ownedByUsers()),
	}
}

// ownedByUsers is the self-relative security descriptor O:BUG:BU, which lets any user run a file.
func ownedByUsers() []byte {
	const revision, selfRelative, headerSize = 1, 0x8000, 20
	order := binary.LittleEndian
	// S-1-5-32-545, BUILTIN\Users: revision, two subauthorities, authority 5.
	users := order.AppendUint32(order.AppendUint32([]byte{revision, 2, 0, 0, 0, 0, 0, 5}, 32), 545)
	header := order.AppendUint16([]byte{revision, 0}, selfRelative)
	// The offsets of the owner, the group, and the two access lists that it does not have.
	for _, offset := range []int{headerSize, headerSize + len(users), 0, 0} {
		header = order.AppendUint32(header, uint32(offset))
	}
	return slices.Concat(header, users, users)
}
