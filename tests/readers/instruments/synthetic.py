"""Small files in each format, written from the formats' descriptions."""

import struct

import numpy as np

NM = np.arange(350.0, 2501.0, 50.0)
FRACTION = np.round(0.3 + 0.2 * np.sin(NM / 200), 4)
COUNTS = np.array([0, 3, 10, 250, 9000, 240, 12, 7, 40, 5, 1, 0], dtype=float)
KEV = 0.1 + 0.02 * np.arange(len(COUNTS))


def sig(axis=NM, values=FRACTION, error="0, 0", time="5/27/2025 1:42:59 PM", reference=1000):
    rows = (
        f"{x:.1f}  {reference:.2f}  {1000 * y:.2f}  {100 * y if reference else 0:.2f}\n"
        for x, y in zip(axis, values, strict=True)
    )
    return (
        "/*** Spectra Vista SIG Data ***/\nname= a.sig\ninstrument= HI: 1 (HR-1024i)\n"
        f"error= {error}\nunits= Radiance, Radiance\ntime= {time}, {time}\ncomm= \ndata= \n"
        + "".join(rows)
    ).encode()


def sed(headings=("Wvl", "Reflect. %"), columns=(NM, 100 * FRACTION)):
    rows = ("\t".join(f"{v:9.4f}" for v in row) + "\n" for row in zip(*columns, strict=True))
    return (
        "Comment: \nVersion: 2.2\nDate: 09/20/2024,09/20/2024\nTime: 13:49:57.52,13:58:58.25\n"
        f"Channels: {len(NM)}\nData:\n" + "\t".join(headings) + "\n" + "".join(rows)
    ).encode()


def asd(target=4000 * FRACTION, reference=4000, magic=b"as7", mode=1, flags=0, dtype="<f8"):
    header = bytearray(484)
    header[:3], header[186], header[422] = magic, mode, flags
    header[199] = {"<f4": 0, "<f8": 2}[dtype]
    struct.pack_into("<6h", header, 160, 34, 58, 16, 23, 9, 124)
    struct.pack_into("<ff", header, 191, 350, 50)
    struct.pack_into("<H", header, 204, len(target))
    data = bytes(header) + target.astype(dtype).tobytes()
    if magic == b"ASD":
        return data
    data += struct.pack("<hddH", -1 if reference else 0, 0, 0, 5) + b"panel"
    return data + np.full(len(target), reference, dtype).tobytes()


def asd_text(delimiter="\t"):
    rows = (f"{x:g}|{y:.4f}|{y / 2:.5f}\n" for x, y in zip(NM, FRACTION, strict=True))
    return ("Wavelength|a.asd|b.asd.ref\n" + "".join(rows)).replace("|", delimiter).encode()


def envi_header(rows=2, code=4, extra="", units="Micrometers", title="Reflectance", order=0):
    names = ",\n ".join(f"ore {row}" for row in range(rows))
    return (
        f"ENVI\ndescription = {{a = b,\n c}}\nsamples = {len(NM)}\nlines   = {rows}\nbands = 1\n"
        f"file type = ENVI Spectral Library\ndata type = {code}\nbyte order = {order}\n"
        f"wavelength units = {units}\nz plot titles = {{Wavelength, {title}}}\n{extra}\n"
        f"spectra names = {{\n {names}}}\n"
        f"wavelength = {{\n {', '.join(f'{x / 1000:.3f}' for x in NM)}}}\n"
    ).encode()


def envi(dtype="<f4", scale=1):
    return np.round(scale * np.array([FRACTION, FRACTION[::-1]]), 4).astype(dtype).tobytes()


def jcamp(body, count, y_units="ABSORBANCE", factor=1, form="XYDATA=(X++(Y..Y))", title="ore"):
    return (
        f"##TITLE={title}\n##JCAMP-DX=4.24 $$ a comment\n##XUNITS=1/CM\n##Y_UNITS={y_units}\n"
        f"##YFACTOR={factor}\n##FIRSTX=1\n##LASTX={count}\n##NPOINTS={count}\n"
        f"##LONGDATE=2024/03/04 05:06:07\n##{form}\n{body}\n##END=\n"
    ).encode()


def opus_blocks(values=FRACTION, contents=4, beam=3, factor=1.0, dtype="<f4"):
    stored = (values / factor).round(6).astype(dtype)
    entries = {"DPF": 1 + (dtype == "<i4"), "NPT": len(values), "FXV": 4000.0, "LXV": 600.0}
    entries |= {"CSF": factor, "DXU": "WN", "DAT": "06/11/2015", "TIM": "14:38:14.100 (GMT+1)"}
    entries |= {"MNY": float(stored.min()) * factor, "MXY": float(stored.max()) * factor}
    parameters = b""
    for name, value in entries.items():
        kind = (int, float, str).index(type(value))
        packed = struct.pack(("<i", "<d", "<24s")[kind], value.encode() if kind == 2 else value)
        parameters += struct.pack("<4sHH", name.encode(), kind, len(packed) // 2) + packed
    code = 3 | beam << 2 | contents << 10
    return [(code, stored.tobytes()), (code | 16, parameters + b"END" + bytes(5))]


def opus(blocks=None):
    blocks = blocks or opus_blocks()
    start, directory = 24 + 12 * 12, b""
    for code, body in blocks:
        directory += struct.pack("<3I", code, len(body) // 4, start)
        start += len(body)
    header = b"\n\n\xfe\xfe" + struct.pack("<d3I", 920622, 24, 12, len(blocks))
    return header + directory.ljust(12 * 12, b"\0") + b"".join(body for _, body in blocks)


def mca(counts=COUNTS, calibration="LABEL - keV\n0 0.1\n10 0.3\n"):
    return (
        "<<PMCA SPECTRUM>>\nTAG - live_data\nLIVE_TIME - 29.500000\n"
        "START_TIME - 06/17/2024 12:04:33\n"
        + (f"<<CALIBRATION>>\n{calibration}" if calibration else "")
        + "<<ROI>>\n2 5\n<<DATA>>\n"
        + "".join(f"{count:.0f}\n" for count in counts)
        + f"<<END>>\n<<DP5 CONFIGURATION>>\nMCAC={len(counts)};    MCA/MCS Channels\n"
        "<<DP5 CONFIGURATION END>>\n<<DPP STATUS>>\nBoard Temp: 30°C\n<<DPP STATUS END>>\n"
    ).encode("cp1252")


def msa(layout="Y", body=None, gain="20.0", offset="100.0", live="29.5"):
    body = body or "\n".join(f"{a:.1f}, {b:.1f}," for a, b in COUNTS.reshape(-1, 2))
    return (
        "#FORMAT      : EMSA/MAS Spectral Data File\n#DATE        : 09-NOV-2019\n"
        f"#TIME        : 11:39\n#NPOINTS     : {len(COUNTS)}.\n#XUNITS      : eV\n"
        f"#YUNITS      : Counts\n#DATATYPE    : {layout}\n#XPERCHAN    : {gain}\n"
        f"#OFFSET      : {offset}\n#LIVETIME  -s: {live}\n##OFFSET     : 7\n"
        f"#SPECTRUM    : Spectral Data Starts Here\n{body}\n#ENDOFDATA   :\n"
    ).encode()


def spx(prologue=""):
    return (
        f'<?xml version="1.0" encoding="WINDOWS-1252" standalone="yes"?>\n{prologue}'
        '<TRTSpectrum><ClassInstance Type="TRTSpectrum" Name="Probe für Erz"><TRTHeaderedClass>'
        '<ClassInstance Type="TRTSpectrumHardwareHeader"><LifeTime>29500</LifeTime></ClassInstance>'
        '<ClassInstance Type="TRTXrfHeader"><Voltage>50</Voltage></ClassInstance>'
        '</TRTHeaderedClass><ClassInstance Type="TRTSpectrumHeader">'
        f"<Date>2.3.2018</Date><Time>13:53:4</Time><ChannelCount>{len(COUNTS)}</ChannelCount>"
        "<CalibAbs>1E-1</CalibAbs><CalibLin>2.0E-2</CalibLin></ClassInstance>"
        f"<Channels>{','.join(f'{count:.0f}' for count in COUNTS)}</Channels>"
        "</ClassInstance></TRTSpectrum>"
    ).encode("cp1252")


def pdz(voltages=(40,)):
    records = [
        (25, "pdz25".encode("utf-16-le") + struct.pack("<I", 1)),
        (2, struct.pack("<I52x", len(voltages))),
    ]
    for phase, voltage in enumerate(voltages):
        head = struct.pack("<I32x3f26xf2xf", phase, 29.5, voltage, 20, 20, 100)
        head += struct.pack("<8H4xh10x", 2024, 7, 4, 4, 15, 38, 45, 0, len(COUNTS))
        records.append((3, head + ((phase + 1) * COUNTS).astype("<u4").tobytes()))
    return b"".join(struct.pack("<HI", kind, len(body)) + body for kind, body in records)


# Each entry's first file is the one to read, and its last the one to damage.
EXAMPLES = {
    "sig": {"a.sig": sig(axis=np.round(NM + np.sqrt(NM) - 50, 1))},
    "sed": {"a.sed": sed()},
    "asd": {"a.asd": asd()},
    "envi data": {"a.hdr": envi_header(), "a.sli": envi()},
    "envi header": {"a.sli": envi(), "a.hdr": envi_header()},
    "jcamp plain": {"a.jdx": jcamp("1 10 2.5E+01 -30\n4+40-50+60", 6)},
    "jcamp compressed": {"a.jdx": jcamp("1A000J000JU\n5B003%Tj3\n8A990", 8)},
    "jcamp pairs": {"a.jdx": jcamp("1,5; 2,6\n3,7", 3, form="XYPOINTS=(XY..XY)")},
    "opus": {"a.0": opus()},
    "mca": {"a.mca": mca()},
    "msa": {"a.msa": msa()},
    "spx": {"a.spx": spx()},
    "pdz": {"a.pdz": pdz((15, 45))},
    "asd text": {"a.txt": asd_text()},
}
