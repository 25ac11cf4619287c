import { h, isolateText } from "./dom.js";

/** @typedef {{member: string, profile?: Api.Fields | null}} MemberInfo */

const graphemeSegmenter = new Intl.Segmenter();

/** @param {MemberInfo} memberInfo */
export const getDisplayName = ({ member, profile }) =>
  typeof profile?.name === "string" && profile.name.trim() ? profile.name : member;

/** @param {string} name */
function getInitials(name) {
  const words = name
    .split(/[\s\p{P}\p{Sm}]+/u)
    .filter(Boolean)
    .slice(0, 2);
  const firstGraphemes = words.map((word) => graphemeSegmenter.segment(word).containing(0)?.segment ?? "");
  const isNarrowScript = firstGraphemes.every((grapheme) => /^[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d]/u.test(grapheme));
  return (isNarrowScript ? firstGraphemes.join("") : firstGraphemes[0]).toUpperCase();
}

/**
 * Renders the member's initials, covered by the profile's avatar if that is an HTTP(S) URL that loads.
 * @param {MemberInfo} memberInfo
 */
export function renderAvatar(memberInfo) {
  const element = h("span", { class: "avatar", "aria-hidden": "true", "data-initials": getInitials(getDisplayName(memberInfo)) });
  const hue = [...memberInfo.member].reduce((hash, character) => (hash * 31 + (character.codePointAt(0) ?? 0)) % 360, 0);
  element.style.setProperty("--hue", String(hue));
  const imageUrl = memberInfo.profile?.avatar;
  if (typeof imageUrl === "string" && /^https?:\/\//i.test(imageUrl)) {
    element.append(
      h("img", {
        alt: "",
        referrerpolicy: "no-referrer",
        loading: "lazy",
        src: imageUrl,
        onerror: () => element.replaceChildren(),
      }),
    );
  }
  return element;
}

/**
 * Renders an avatar and a display name. With `href` it is a link, and also shows the member id if that differs from the
 * name.
 * @param {MemberInfo} memberInfo
 * @param {string} [href]
 */
export function renderMemberLabel(memberInfo, href) {
  const name = getDisplayName(memberInfo);
  return h(
    href ? "a" : "span",
    { class: "member-label", href, title: name },
    renderAvatar(memberInfo),
    h(
      "span",
      { class: "names" },
      isolateText(name),
      href && name !== memberInfo.member && h("small", {}, isolateText(memberInfo.member)),
    ),
  );
}
