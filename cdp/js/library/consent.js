// Finds the way to decline a cookie banner.

const REJECTS = new RegExp(`^(${[
  '(i )?(reject|decline|refuse|deny|disagree|do not (accept|agree|consent))( all)?( (optional|non-?essential|additional|unnecessary|analytics))?( cookies)?( and close)?',
  '((use|accept|allow) )?(only (the )?(strictly )?(necessary|essential|required)( cookies)?|(strictly )?(necessary|essential|required)( cookies)? only)',
  '(accept|allow) (strictly )?(necessary|essential|required)( cookies)?', 'continue without (accepting|agreeing)',
  '(alle |cookies )?ablehnen', 'nur (notwendige|erforderliche|essenzielle)( cookies)?( akzeptieren| zulassen)?', '(tout )?refuser( tout)?', 'continuer sans accepter',
  'rechazar( tod[oa]s?)?', 'rifiuta( tutt[oi])?', '(alles )?(weigeren|afwijzen)', '(rejeitar|recusar)( tudo| todos)?', 'odrzuć( wszystk[oi]e?)?', 'avvisa( alla)?',
].join('|')})\\W*$`, 'i');

/** The control that declines a cookie banner, or 0. Its words alone are not enough: it must float over the page in a box that speaks of cookies and their use. */
function cookieRejectControl() {
  const control = queryAll('button,a,[role=button],input[type=button],input[type=submit]').find((element) => {
    const text = rawText(element);
    if (text.length > 200 || !REJECTS.test(tidy(text) || tidy(attr(element, 'aria-label')) || hintedName(element)) || !isShown(element)) return false;
    const banner = lineage(element).find((link) => is(link, 'dialog,[role$=dialog],[id*=cookie i],[class*=cookie i],[id*=consent i],[class*=consent i]') && /cookie/i.test(rawText(link)) ||
      /fixed|sticky/.test(getComputedStyle(link).position) && /cookie/i.test(rawText(link)) || link === document.body && window !== window.top);
    const said = banner ? piecesOf(banner, 100).join(' ') : '';
    return /cookies/i.test(said) && /\b(use[sd]?|using|privacy|consent|site|website|tracking|verwend|nutz|utili[sz]|usamos|gebruik|używ|använd)/i.test(said) && said.length < 6000;
  });
  return control ? idOf(control) : 0;
}
