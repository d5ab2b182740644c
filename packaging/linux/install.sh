#!/bin/sh
# Adds this folder's Prognet to the applications menu, and has it open .prognet files, for this user.
# With --remove, undoes that.
set -eu

here=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/prognet.desktop
type=$data/mime/packages/prognet.xml
icon=$data/icons/hicolor/scalable/apps/prognet.svg
link=$HOME/.local/bin/prognet

if_present() {
  if command -v "$1" >/dev/null; then "$@"; fi
}

add() {
  case $here in
    *%*) echo "Desktops cannot start a program with % in its path. Move $here and try again." >&2 && exit 2 ;;
  esac
  mkdir -p "${entry%/*}" "${type%/*}" "${icon%/*}" "${link%/*}"
  cp "$here/_internal/prognet_resources/files/icon.svg" "$icon"
  cat >"$type" <<END
<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-prognet">
    <comment>Prognet project</comment>
    <icon name="prognet"/>
    <glob pattern="*.prognet"/>
  </mime-type>
</mime-info>
END
  # A desktop entry escapes a command twice: as an argument, and then as a value.
  program=$(printf %s "$here/prognet" | sed -e 's/["`$\\]/\\&/g' -e 's/\\/\\\\/g')
  cat >"$entry" <<END
[Desktop Entry]
Type=Application
Name=Prognet
Comment=Find gene subnetworks that predict survival
Exec="$program" %f
Icon=prognet
Terminal=false
Categories=Science;Biology;
MimeType=application/x-prognet;
StartupWMClass=Prognet
END
  if [ ! -e "$link" ]; then
    ln -sf "$here/prognet" "$link"
  elif [ "$(readlink "$link")" != "$here/prognet" ]; then
    echo "$link is another copy of the command, and was left as it is."
  fi
  done="Prognet is in the applications menu. If you move this folder, run install.sh again."
}

remove() {
  rm -f "$entry" "$type" "$icon"
  if [ "$(readlink "$link")" = "$here/prognet" ]; then rm "$link"; fi
  done="Prognet is out of the applications menu. You can now delete this folder."
}

case ${1:-} in
  "") add ;;
  --remove) remove ;;
  *) echo "Usage: install.sh [--remove]" >&2 && exit 2 ;;
esac
if [ -d "${type%/*}" ]; then if_present update-mime-database "$data/mime"; fi
if [ -d "${entry%/*}" ]; then if_present update-desktop-database "${entry%/*}"; fi
echo "$done"
