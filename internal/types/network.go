package types

import (
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
)

// The families of address in the binary format.
const (
	familyV4 = 2
	familyV6 = 3
)

var ipv4Syntax = regexp.MustCompile(`^(\d+(?:\.\d+){0,3})\.?(?:/(\d+))?$`)

// ParseNetwork reads an inet or a cidr. The prefix keeps the bits of the host.
func ParseNetwork(oid OID, text string) (netip.Prefix, error) {
	network := parseIPv4(oid, text)
	if strings.Contains(text, ":") {
		network = parseIPv6(text)
	}
	switch {
	case !network.IsValid() && oid == CIDR && strings.HasPrefix(strings.ToLower(text), "0x"):
		return network, pgerr.Unsupported("a cidr in hexadecimal")
	case !network.IsValid():
		return network, errSyntax(oid, text)
	case oid == CIDR && network != network.Masked():
		return network, pgerr.New(pgerr.InvalidTextRepresentation, `invalid cidr value: "%s"`, text).WithDetail("Value has bits set to right of mask.")
	}
	return network, nil
}

func parseIPv6(text string) netip.Prefix {
	if !strings.Contains(text, "/") {
		text += "/128"
	}
	network, _ := netip.ParsePrefix(text) // invalid on an error
	return network
}

// parseIPv4 allows, as Postgres does, leading zeros and octets that are left out.
func parseIPv4(oid OID, text string) (network netip.Prefix) {
	found := ipv4Syntax.FindStringSubmatch(text)
	if found == nil || oid == CIDR && at(text, len(found[1])) == '.' {
		return network
	}
	var address [4]byte
	octets := strings.Split(found[1], ".")
	for i, octet := range octets {
		n, err := strconv.ParseUint(octet, 10, 8)
		if err != nil {
			return network
		}
		address[i] = byte(n)
	}
	bits, _ := strconv.Atoi(found[2]) // too many for an address, if it overflows
	switch {
	case found[2] == "" && oid == CIDR:
		bits = classBits(address[0], len(octets))
	case found[2] == "":
		bits = 32
	}
	if oid == Inet && bits/8 > len(octets) {
		return network
	}
	return netip.PrefixFrom(netip.AddrFrom4(address), bits)
}

// classBits is the length of a mask by the old classes of network, widened to take in the octets given.
func classBits(first byte, octets int) int {
	switch {
	case first >= 240:
		return 32
	case first == 224 && octets == 1:
		return 4
	case first >= 224, first < 128:
		return 8 * octets
	case first >= 192:
		return max(24, 8*octets)
	}
	return max(16, 8*octets)
}

// HostText spells an address. One that is compatible with IPv4 ends in dotted form.
func HostText(address netip.Addr) string {
	if bytes := address.As16(); address.Is6() && [12]byte(bytes[:]) == [12]byte{} && bytes[12]|bytes[13] != 0 {
		return "::" + netip.AddrFrom4([4]byte(bytes[12:])).String()
	}
	return address.String()
}

// NetworkText is the value of type inet or cidr.
func NetworkText(oid OID, network netip.Prefix) string {
	if oid == Inet && network.IsSingleIP() {
		return HostText(network.Addr())
	}
	return HostText(network.Addr()) + "/" + strconv.Itoa(network.Bits())
}

func networkCodec(oid OID) *codec {
	return codecOf(
		func(text string, _ *Style) (netip.Prefix, error) { return ParseNetwork(oid, text) },
		func(network netip.Prefix) string { return NetworkText(oid, network) },
		func(r *binaryReader) (netip.Prefix, error) {
			family, bits, _ := r.uint(1), r.uint(1), r.uint(1)
			address, _ := netip.AddrFromSlice(r.take(int(r.uint(1))))
			network := netip.PrefixFrom(address, int(bits))
			if !network.IsValid() || family != uint64(familyOf(address)) || oid == CIDR && network != network.Masked() {
				return network, pgerr.New(pgerr.InvalidBinaryRepresentation, `invalid external "%s" value`, oid)
			}
			return network, nil
		},
		func(dst []byte, network netip.Prefix) []byte {
			address := network.Addr()
			dst = AppendBoolBinary(append(dst, familyOf(address), byte(network.Bits())), oid == CIDR)
			return append(append(dst, byte(address.BitLen()/8)), address.AsSlice()...)
		})
}

func familyOf(address netip.Addr) byte {
	if address.Is4() {
		return familyV4
	}
	return familyV6
}
